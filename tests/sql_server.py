"""A real MariaDB on loopback, with its data in a temporary folder."""

import itertools
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import pymysql
from polling import wait_until
from pymysql.constants import CLIENT

_SMALL = [
    "--innodb-log-file-size=4M",
    "--innodb-buffer-pool-size=32M",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-file-per-table=0",
    "--skip-innodb-doublewrite",
    "--skip-sync-frm",
]


def program(name):
    """Debian keeps the server outside an ordinary user's PATH."""
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")


class Schema:
    """One database on the server, reached as root."""

    def __init__(self, server, name):
        self.server, self.name = server, name
        self.run(f"CREATE DATABASE `{name}` CHARACTER SET utf8mb4", within=False)

    def run(self, sql, values=None, within=True):
        """Run one statement or several, and return the rows of the first."""
        cursor = self.server.root.cursor()
        if within:
            self.server.root.select_db(self.name)
        cursor.execute(sql, values)
        rows = cursor.fetchall()
        while cursor.nextset():
            pass
        return rows

    def insert(self, table, **row):
        """Returns the row's new id."""
        columns, marks = ", ".join(f"`{it}`" for it in row), ", ".join(["%s"] * len(row))
        self.run(f"INSERT INTO {table} ({columns}) VALUES ({marks})", list(row.values()))
        return self.run("SELECT LAST_INSERT_ID()")[0][0]

    def dump(self, path, *options):
        """Write what the server's own mysqldump makes of it."""
        reach = ["--no-defaults", "-h127.0.0.1", f"-P{self.server.port}", "-uroot"]
        with path.open("wb") as file:
            command = [program("mariadb-dump"), *reach, *options, self.name]
            subprocess.run(command, stdout=file, check=True)
        return path


class Server:
    def __init__(self, folder, options):
        self._folder, self._options, self._numbers = folder, options, itertools.count(1)
        self._own = ["--no-defaults", f"--datadir={folder / 'data'}", *_SMALL]
        setup = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        install = [program("mariadb-install-db"), *self._own, *setup, "--skip-name-resolve"]
        subprocess.run(install, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        log = self._folder / "log"
        where = ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=socket"]
        if os.geteuid() == 0:  # the installer is given no user: it would chown system files
            where.append("--user=root")
        self._process = subprocess.Popen(
            [program("mariadbd"), *self._own, *where, f"--log-error={log}", *self._options],
            stderr=subprocess.DEVNULL,
        )

        def answers():
            assert self._process.poll() is None, log.read_text()
            with suppress(pymysql.OperationalError):
                return pymysql.connect(
                    host="127.0.0.1",
                    port=self.port,
                    user="root",
                    autocommit=True,
                    ssl_disabled=True,
                    client_flag=CLIENT.MULTI_STATEMENTS,
                )

        self.root = wait_until(answers, seconds=120)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def schema(self):
        """A new, empty database."""
        return Schema(self, f"forum{next(self._numbers)}")


@contextmanager
def running_server(folder, *options):
    server = Server(folder, ["--skip-name-resolve", *options])
    try:
        server.start()
        yield server
    finally:
        server.stop()
