"""Syncthing: AngularJS, Bootstrap dialogs with tabs, and a page that polls all the time."""

from xml.etree import ElementTree

from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import App, Site
from bench.apps.harness.releases import CondaForge
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_PASSWORD = "alder-Sieve-4417"
_CONFIG = "home/config.xml"

# It has no peers, and every way of finding one or of calling home is off.
_SETTINGS = """<configuration version="51">
  <folder id="recipes" label="Recipes" path="~/recipes" rescanIntervalS="3600"/>
  <folder id="taxes" label="Taxes" path="~/taxes" rescanIntervalS="3600"/>
  <gui enabled="true" tls="false"><address>127.0.0.1:8384</address></gui>
  <options>
    <listenAddress>tcp://127.0.0.1:0</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <startBrowser>false</startBrowser>
  </options>
</configuration>
"""


def prepare(site: Site) -> None:
    user = ["--gui-user", "ada", "--gui-password", _PASSWORD]
    site.run("syncthing", "generate", "--home", "home", "--no-port-probing", *user)


def start(site: Site) -> list[str]:
    return ["syncthing", "serve", "--home", "home", "--no-restart", "--gui-address", site.origin]


def _button(words: str) -> Target:
    """By the end of its name, which may start with an icon or a folder's status."""
    return Target(rf'button "[^"]*\b{words}"', {"query": words, "role": "button", "limit": 5})


def _add_a_folder(agent: Agent) -> None:
    folder_type = Target('combobox .*= "Send & Receive"', {"query": "Folder Type", "role": "combobox"})
    agent.act("click", _button("Add Folder"), shows="Folder Label")
    agent.batch(
        step("type", control("textbox", "Folder Label"), text="Orchard"),
        step("type", control("textbox", "Folder ID"), text="orchard"),
        step("type", control("combobox", "Folder Path"), text="~/orchard"),
    )
    agent.act("click", control("link", "File Versioning"))
    agent.act("form", control("combobox", "File Versioning"), value="Simple File Versioning")
    agent.act("form", control("spinbutton", "Keep Versions"), value="8")
    agent.act("click", control("link", "Advanced"), shows="Folder Type")
    agent.batch(
        step("form", folder_type, value="Send Only"),
        step("form", control("checkbox", "Ignore Permissions"), value=True),
    )
    agent.act("click", _button("Save"), stored=lambda state: "orchard" in state)


def _open_for_editing(agent: Agent, site: Site, label: str) -> None:
    # Some time after a save the app redraws its list, which shuts a folder that was opened meanwhile.
    agent.visit(site.origin)
    agent.learn(label, "wait", text=label)
    agent.act("click", _button(label), shows="Rescans")
    agent.act("click", _button("Edit"), shows="Edit Folder")


def job(agent: Agent, site: Site) -> None:
    agent.visit(site.origin)
    agent.batch(
        step("type", control("textbox", "User"), text="ada"),
        step("type", control("textbox", "Password"), text="{{secret:SYNCTHING}}"),
        step("click", control("button", "Log In")),
        shows="Recipes",
    )
    _add_a_folder(agent)
    _open_for_editing(agent, site, "Recipes")
    agent.act("type", control("textbox", "Folder Label"), text="Cookbook")
    agent.act("click", _button("Save"), stored=lambda state: state["recipes"]["label"] == "Cookbook")
    _open_for_editing(agent, site, "Taxes")
    agent.act("click", _button("Remove"), shows="Are you sure")
    agent.act("click", _button("Yes"), stored=lambda state: "taxes" not in state)


def _settings_of(folder: ElementTree.Element) -> State:
    return {
        **{name: folder.get(name) for name in ("label", "path", "type", "ignorePerms")},
        "versioning": [each.get("type") for each in folder.findall("versioning[@type]")],
        "keep": [each.get("val") for each in folder.findall("versioning/param[@key='keep']")],
    }


def read(site: Site) -> State:
    folders = ElementTree.parse(site.folder / _CONFIG).findall("folder")
    return {folder.attrib["id"]: _settings_of(folder) for folder in folders}


APP = App(
    title="Syncthing",
    release=CondaForge("syncthing=2.0.15"),
    files={_CONFIG: _SETTINGS},
    variables={"STNOUPGRADE": "1"},
    prepare=prepare,
    start=start,
    secrets={"SYNCTHING": _PASSWORD},
    job=job,
    read=read,
    wanted={
        "orchard": {
            "label": "Orchard",
            "path": "~/orchard",
            "type": "sendonly",
            "ignorePerms": "true",
            "versioning": ["simple"],
            "keep": ["8"],
        },
        "recipes": lambda folder: folder and folder["label"] == "Cookbook",
        "taxes": None,
    },
)
