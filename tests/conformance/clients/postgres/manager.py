"""Runs a standby, and promotes it once the primary has not answered for some time. PostgreSQL has no failover
of its own, so this is the least that a failover manager does.

Usage: manager.py PRIMARY STANDBY PING_PERIOD_S SILENCE_S COMMAND...
"""

import subprocess
import sys
import threading
import time
from contextlib import suppress

import psycopg2


def main() -> None:
    primary, standby, period_s, silence_s, *command = sys.argv[1:]
    answered = threading.Event()

    def ping() -> None:
        while True:
            with suppress(psycopg2.Error):
                connection = psycopg2.connect(primary)
                connection.autocommit = True
                while True:
                    connection.cursor().execute("SELECT 1")
                    answered.set()
                    time.sleep(float(period_s))
            time.sleep(float(period_s))

    def promote() -> None:
        answered.wait()
        while answered.wait(float(silence_s)):
            answered.clear()
        psycopg2.connect(standby).cursor().execute("SELECT pg_promote(wait => false)")

    for work in ping, promote:
        threading.Thread(target=work, daemon=True).start()
    subprocess.run(command)


if __name__ == "__main__":
    main()
