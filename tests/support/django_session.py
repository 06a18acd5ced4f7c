"""A session in the Django admin, recorded once for the tests that run it again or export it."""

from tests.support.django_admin import PASSWORD

NEW_PASSWORD = "walnut-Harbour-4410"
SECRETS = {"password": PASSWORD, "password1": NEW_PASSWORD, "password_confirmation": NEW_PASSWORD}
"""By the names that its flow gives them."""


def rows_of(admin):
    """All that the session changes, without hashes and times."""
    return {
        "users": admin.query("select id, username, first_name, email, is_staff, is_active from auth_user"),
        "groups": admin.query("select id, name from auth_group"),
        "permissions": admin.query("select group_id, permission_id from auth_group_permissions"),
        "log": admin.query("select object_repr, action_flag, change_message from django_admin_log"),
    }


def record_admin_session(bridge, admin):
    """Logs in, adds and edits a user, adds two groups and deletes one. Deleting the user is denied.

    Returns the range of its step numbers in `bridge.session`.
    """
    first = max(bridge.state().steps, default=0) + 1
    with bridge.agent("django-admin") as agent:

        def ref(role, name):
            return next(hit.ref for hit in agent.find(name, role=role).hits if hit.name.rstrip(":") == name)

        def do(action, role, name, **arguments):
            reply = agent.act(action, ref(role, name), **arguments)
            assert reply.effect == "confirmed", reply.text

        agent.browse(admin.url)
        do("type", "textbox", "Username", text=admin.username)
        do("type", "textbox", "Password", text=admin.password)
        do("click", "button", "Log in")

        do("click", "link", "Users")
        agent.act("click", selector=".object-tools a.addlink")
        texts = {"Username": "trainee", "Password": NEW_PASSWORD, "Password confirmation": NEW_PASSWORD}
        steps = [
            {"action": "type", "ref": ref("textbox", name), "text": text} for name, text in texts.items()
        ]
        saved = agent.call("act", steps=[*steps, {"action": "click", "selector": "[name=_save]"}])
        assert saved.navigation, saved.text
        do("type", "textbox", "First name", text="Tess")
        do("type", "textbox", "Email address", text="tess@example.org")
        do("form", "checkbox", "Staff status", value=True)
        do("click", "button", "Save and continue editing")

        do("click", "link", "Delete")
        bridge.operator.set_mode("ask")
        ticket = agent.ask("act", action="click", ref=agent.ref("Yes", role="button"))
        bridge.operator.deny(bridge.operator.card()["id"])
        assert agent.wait(ticket).status == "denied"
        bridge.operator.set_mode("auto")

        for name in ("Editors", "Interns"):
            agent.browse(f"{admin.url}auth/group/add/")
            do("type", "textbox", "Name", text=name)
            do("click", "button", "Save")
        interns = next(hit for hit in agent.find(role="checkbox").hits if "Interns" in hit.name)
        agent.act("click", interns.ref)
        agent.act("form", selector="select[name=action]", value="Delete selected groups")
        agent.act("click", selector="button[name=index]")
        agent.act("click", agent.ref("Yes", role="button"))
    assert admin.usernames() == ["admin", "trainee"]
    assert rows_of(admin)["groups"] == [(1, "Editors")]
    return range(first, max(bridge.state().steps) + 1)
