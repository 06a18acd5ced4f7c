"""An expenses app for `streamlit run`. It keeps its records in expenses.json, in the working directory."""

import datetime
import json
from pathlib import Path
from typing import Any

import streamlit as st

STORE = Path("expenses.json")


def load() -> list[dict[str, Any]]:
    expenses: list[dict[str, Any]] = json.loads(STORE.read_text(encoding="utf-8")) if STORE.exists() else []
    return expenses


def save(expenses: list[dict[str, Any]]) -> None:
    draft = STORE.with_suffix(".draft")
    draft.write_text(json.dumps(expenses, ensure_ascii=False, default=str), encoding="utf-8")
    draft.replace(STORE)


def expense_form() -> None:
    with st.form("expense", clear_on_submit=True):
        left, right = st.columns(2)
        expense = {
            "title": left.text_input("Title"),
            "amount": right.number_input("Amount", min_value=0.0, step=0.5),
            "date": left.date_input("Date", datetime.date(2026, 1, 15)),
            "time": right.time_input("Time", datetime.time(9, 0)),
            "category": left.selectbox("Category", ["Office", "Travel", "Meals", "Software"]),
            "tags": right.multiselect("Tags", ["client", "team", "urgent", "recurring"]),
            "paid_by": left.radio("Paid by", ["Card", "Cash", "Transfer"], horizontal=True),
            "currency": right.segmented_control("Currency", ["EUR", "GBP", "USD"], default="EUR"),
            "share": left.slider("Business share", 0, 100, 100, step=5),
            "priority": right.select_slider("Priority", ["Low", "Normal", "High"], "Normal"),
            "billable": left.checkbox("Billable"),
            "reimbursed": right.toggle("Reimbursed"),
            "notes": left.text_area("Notes"),
        }
        receipt = right.file_uploader("Receipt", type="txt")
        if not st.form_submit_button("Add expense"):
            return
    if not expense["title"]:
        st.error("An expense needs a title.")
        return
    save([*load(), expense | {"receipt": receipt.getvalue().decode() if receipt else None}])
    st.success(f"Added {expense['title']}.")


@st.dialog("Delete expense")
def confirm_delete(position: int) -> None:
    expenses = load()
    st.write(f"Delete {expenses[position]['title']}? This cannot be undone.")
    if st.button("Delete for good", type="primary"):
        del expenses[position]
        save(expenses)
        st.rerun()


def expense_list() -> None:
    expenses = load()
    if not expenses:
        st.info("No expenses yet.")
        return
    st.dataframe(expenses, column_order=["title", "amount", "currency", "date", "category"])
    for position, expense in enumerate(expenses):
        title, amount, delete = st.columns(3)
        title.write(expense["title"])
        amount.write(f"{expense['amount']:.2f} {expense['currency']}")
        if delete.button("Delete", key=f"delete-{position}"):
            confirm_delete(position)


st.set_page_config(page_title="Expenses")
st.title("Expenses")
expense_form()
expense_list()
