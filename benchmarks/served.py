"""`khulasa serve` as a child process that can be stopped, killed and looked into, and short articles to feed it."""

import random
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

_PLACES = ("لاہور", "کراچی", "پشاور", "کوئٹہ", "ملتان", "سکھر", "گلگت", "حیدرآباد")
_EVENTS = (
    "{place} میں تیز بارش کے بعد {count} سڑکیں بند کر دی گئیں۔ انتظامیہ نے لوگوں سے گھروں میں رہنے کو کہا ہے۔",
    "{place} کے اسکولوں کو {count} نئے کمپیوٹر مل گئے ہیں۔ اساتذہ کی تربیت اگلے مہینے شروع ہو گی۔",
    "{place} کی منڈی میں آٹے کا تھیلا {count} روپے مہنگا ہو گیا۔ دکان داروں کے مطابق گندم کی آمد کم ہے۔",
)


def fictional_text(choose: random.Random) -> str:
    return choose.choice(_EVENTS).format(place=choose.choice(_PLACES), count=choose.randint(2, 900))


class Served:
    """Only this process's own descendants are ever signalled."""

    def __init__(self, arguments: list[str], log: Path) -> None:
        command = [sys.executable, "-m", "khulasa", "serve", *arguments]
        if psutil.Process().uids().effective == 0 and shutil.which("setpriv"):  # root could write to any folder
            command = ["setpriv", "--bounding-set=-dac_override", *command]
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and passes that on
        with log.open("ab") as output:
            self.process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        self._seen: set[psutil.Process] = set()
        self._ray_folders: set[Path] = set()

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def replicas(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            self._seen.update(self.process.children(recursive=True))
        found = []
        for process in sorted(self._seen, key=lambda process: process.pid):
            with suppress(psutil.Error):
                title = " ".join(process.cmdline()) if process.is_running() else ""
                if title.startswith("ray::ServeReplica"):
                    found.append(process)
                elif match := re.search(r"--log[-_]dir=(/tmp/khulasa-\w+)/", title):
                    self._ray_folders.add(Path(match[1]))
        return found

    def stop(self, number: int) -> int:
        """Send a signal that asks for a clean stop, and return the exit status."""
        self.replicas()
        self.process.send_signal(number)
        try:
            return int(self.process.wait(180))
        finally:
            self.kill()

    def kill(self) -> None:
        processes = [*self.replicas(), self.process, *self._seen]
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        for folder in self._ray_folders:  # a killed service cannot remove its own
            shutil.rmtree(folder, ignore_errors=True)
