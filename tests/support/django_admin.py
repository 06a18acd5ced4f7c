"""A stock Django project on loopback, straight from `startproject`. Its database is the tests' witness."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.waiting import eventually

USERNAME, PASSWORD = "admin", "tulip-Anvil-7731"

_PREPARE = f"""
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate")
User.objects.create_superuser({USERNAME!r}, password={PASSWORD!r})
"""


def _environment():
    return {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}


def create_project(folder):
    for command in (["-m", "django", "startproject", "stock", "."], ["manage.py", "shell", "-c", _PREPARE]):
        subprocess.run(
            [sys.executable, *command], cwd=folder, env=_environment(), stdout=subprocess.DEVNULL, check=True
        )


class DjangoAdmin:
    username, password = USERNAME, PASSWORD

    def __init__(self, project):
        self._project = project
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.origin, self.url = f"http://{address}", f"http://{address}/admin/"
        self.log = project / "server.log"
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "manage.py", "runserver", "--noreload", address],
                cwd=project,
                env=_environment(),
                stdout=log,
                stderr=log,
            )

    def is_listening(self):
        assert self._process.poll() is None, self.log.read_text()
        return "Quit the server" in self.log.read_text()

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self._project / "db.sqlite3")) as database, database:
            return database.execute(sql, parameters).fetchall()

    def usernames(self):
        return [name for (name,) in self.query("select username from auth_user order by id")]

    def stop(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture(scope="session")
def django_project(tmp_path_factory):
    """Migrated once, with one superuser, and copied for each server."""
    folder = tmp_path_factory.mktemp("django-project")
    create_project(folder)
    return folder


@pytest.fixture
def start_django_admin(django_project, tmp_path_factory):
    """Each call gives an admin with a fresh database and a port of its own."""
    started = []

    def start():
        project = shutil.copytree(django_project, tmp_path_factory.mktemp("django"), dirs_exist_ok=True)
        started.append(DjangoAdmin(project))
        eventually(started[-1].is_listening, timeout=60)
        return started[-1]

    yield start
    for admin in started:
        admin.stop()


@pytest.fixture
def django_admin(start_django_admin):
    return start_django_admin()
