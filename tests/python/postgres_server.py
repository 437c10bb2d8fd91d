"""A throwaway PostgreSQL server."""

import subprocess
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "postgres-server"


class Server:
    """The role `app` owns the database `app`, and is no superuser."""

    def __init__(self, folder):
        self.folder = folder
        self.url = f"postgresql://app@/app?host={folder}"

    def control(self, action, *arguments):
        return subprocess.check_output([SCRIPT, action, self.folder, *arguments], text=True)

    def as_admin(self, sql, database="app"):
        self.control("run", "psql", "-X", "-d", database, "-c", sql)

    def files_with(self, text):
        self.as_admin("CHECKPOINT")
        command = ["grep", "-rlaF", text, f"{self.folder}/data/base"]
        found = subprocess.run(command, capture_output=True, text=True, check=False)
        assert found.returncode in (0, 1), found.stderr
        return found.stdout.split()
