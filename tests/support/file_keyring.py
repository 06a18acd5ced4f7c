"""A keyring backend in the file that KEYRING_FILE names, so that no test touches a real one."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    priority = 1

    @property
    def _file(self):
        return Path(os.environ["KEYRING_FILE"])

    def _read(self):
        return json.loads(self._file.read_text()) if self._file.exists() else {}

    def get_password(self, service, username):
        return self._read().get(f"{service}/{username}")

    def set_password(self, service, username, password):
        self._file.write_text(json.dumps(self._read() | {f"{service}/{username}": password}))

    def delete_password(self, service, username):
        kept = {key: value for key, value in self._read().items() if key != f"{service}/{username}"}
        self._file.write_text(json.dumps(kept))
