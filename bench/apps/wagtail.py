"""Wagtail: Django templates, Stimulus, and a rich text editor in React."""

from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.releases import PyPI
from bench.apps.harness.sight import control
from bench.apps.harness.witness import State

_PASSWORD = "larch-Kettle-4418"
_TITLE, _BODY = "Opening hours", "We open at nine on weekdays."
_PRICES = "tea 3\ncake 5\n"

_SETTINGS = """
from cafe.settings.dev import *

WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
"""

_ARTICLE = """

from wagtail.admin.panels import FieldPanel
from wagtail.fields import RichTextField


class Article(Page):
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + [FieldPanel("body")]
"""

_SEED = f"""
from django.contrib.auth.models import User
from django.core.management import call_command
from home.models import Article, HomePage

call_command("makemigrations")
call_command("migrate")
User.objects.create_superuser("ada", password={_PASSWORD!r})
for title in ("Summer menu", "Old notice", "Winter menu"):
    HomePage.objects.get().add_child(instance=Article(title=title)).save_revision().publish()
"""


def prepare(site: Site) -> None:
    site.run("wagtail", "start", "cafe", ".")
    with (site.folder / "home/models.py").open("a") as models:
        models.write(_ARTICLE)
    (site.folder / "home/templates/home/article.html").write_text(
        "<h1>{{ page.title }}</h1>{{ page.body|safe }}"
    )
    site.run("python", "manage.py", "shell", "--settings", "offline", "--command", _SEED)


def start(site: Site) -> list[str]:
    return [
        "python",
        "manage.py",
        "runserver",
        "--settings",
        "offline",
        "--noreload",
        f"127.0.0.1:{site.port}",
    ]


def _open_the_pages(agent: Agent) -> None:
    agent.act("click", control("button", "Pages"), shows="Home")
    agent.act("click", control("link", "Home"), shows="Old notice")


def _publish_a_page(agent: Agent) -> None:
    _open_the_pages(agent)
    agent.act("click", control("link", "Add child page"))
    agent.act("click", control("paragraph", "Choose which type"), effect="none")
    agent.act("click", control("link", "Article"))
    agent.act("type", control("textbox", "Title"), text=_TITLE)
    agent.act("type", control("textbox", "Body"), text=_BODY)
    agent.act("click", control("button", "More actions"), shows="Publish")
    agent.act("click", control("button", "Publish"), stored=lambda state: _TITLE in state["pages"])


def _upload_a_document(agent: Agent, site: Site) -> None:
    path = str(site.uploads / "prices.txt")
    agent.act("click", control("link", "Documents"))
    agent.act("click", control("link", "Add a document"))
    agent.act(
        "upload",
        control("button", "Or choose from your computer"),
        filePath=path,
        stored=lambda state: state["documents"],
    )
    agent.learn("Upload successful", "wait", text="Upload successful")


def _delete_a_page(agent: Agent) -> None:
    _open_the_pages(agent)
    agent.act("click", control("button", "More options for 'Old notice'"), shows="Unpublish")
    agent.act("click", control("link", "Delete"), shows="Are you sure")
    agent.act(
        "click", control("button", "Yes, delete"), stored=lambda state: "Old notice" not in state["pages"]
    )


def job(agent: Agent, site: Site) -> None:
    agent.visit(f"{site.origin}/admin/")
    agent.batch(
        step("type", control("textbox", "Username"), text="ada"),
        step("type", control("textbox", "Password"), text="{{secret:WAGTAIL}}"),
        step("click", control("button", "Sign in")),
        shows="Site summary",
    )
    _publish_a_page(agent)
    _upload_a_document(agent, site)
    _delete_a_page(agent)


def read(site: Site) -> State:
    """Drafts are left out: the editor saves them by itself."""
    pages = "select title, body from wagtailcore_page join home_article on id = page_ptr_id where live"
    documents = site.query("db.sqlite3", "select title, file from wagtaildocs_document")
    return {
        "pages": dict(site.query("db.sqlite3", pages)),
        "documents": {title: (site.folder / "media" / file).read_text() for title, file in documents},
    }


_MIDDLEWARE = """
from django.http import HttpResponse
from django.shortcuts import redirect

def faulty(respond):
    def handle(request):
        if request.method == "POST" and {path!r} in request.path:
            request.POST = request.POST.copy()
            {code}
        return respond(request)
    return handle
"""


def _fault(what: str, code: str, path: str, at: str) -> PlantedFault:
    def plant(site: Site) -> None:
        site.rewrite("planted.py", "", _MIDDLEWARE.format(path=path, code=code))
        site.rewrite("offline.py", "", 'MIDDLEWARE += ["planted.faulty"]\n')

    return PlantedFault(what, plant, at)


APP = App(
    title="Wagtail",
    release=PyPI("wagtail==8.1.1"),
    files={"offline.py": _SETTINGS, "to-upload/prices.txt": _PRICES},
    prepare=prepare,
    start=start,
    secrets={"WAGTAIL": _PASSWORD},
    # The link to the page that confirms a deletion cannot be told from one that deletes.
    background=["GET .*/delete/", "/ping/", "/release/", "/preview/", r'/pages/add/.*/"$', r'/edit/"$'],
    job=job,
    read=read,
    wanted={
        "pages": lambda pages: (
            pages.keys() == {"Summer menu", "Winter menu", _TITLE} and _BODY in pages[_TITLE]
        ),
        "documents": {"prices": _PRICES},
    },
    faults=[
        _fault(
            "another value stored",
            'if "action-publish" in request.POST: request.POST.setlist("title", ["Closed"])',
            "/pages/",
            "Publish",
        ),
        _fault("an error answer", "return HttpResponse(status=500)", "/documents/", "upload"),
        _fault("a delete dropped", 'return redirect("/admin/pages/3/")', "/delete/", "Yes, delete"),
    ],
)
