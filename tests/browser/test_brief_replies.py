def test_an_outline_can_be_left_out_and_a_shared_row_is_told_once(agent, site):
    row = "<ul><li><b>Order 7</b> <a href=#>Edit order</a> <button>Cancel order</button></li></ul>"
    second = site.page(f"<title>Second</title>{row}")
    first = agent.browse(site.page(f"<title>First</title><a href={second}>Onward</a>"), outline=False)
    assert ('"First"' in first.text, "Onward" in first.text) == (True, False)

    arrival = agent.act("click", agent.ref("Onward"), outline=False)
    assert (arrival.effect, 'page "Second"' in arrival.text, "Edit" in arrival.text) == (
        "confirmed",
        True,
        False,
    )

    found = agent.find(interactive=True)
    assert [line.partition(" in ")[2][:12] for line in found.text.splitlines()[1:]] == [
        'row "Order 7',
        "the same row",
    ]
    assert found.hits[0].row == found.hits[1].row


def test_a_sites_menu_is_listed_once_and_again_when_it_changes_or_is_asked_for(agent, site):
    def visit(path, *more):
        links = "".join(f"<a href=/{name}>{name}</a> " for name in ("Orders", "Stock", "Staff", *more))
        return agent.browse(site.page(f"<nav>{links}</nav><button>Save {path}</button>", path)).text

    assert 'link "Stock"' in visit("/first")
    second = visit("/second")
    assert "Stock" not in second and "): 3 controls" in second and 'button "Save /second"' in second
    assert 'link "Stock"' in agent.call("browse").text
    assert 'link "Stock"' in visit("/third", "Reports")
