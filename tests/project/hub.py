"""Runs the examples' client of the hub against a local stand-in for it: hub.py CLIENT"""

import http.server
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from typing import ClassVar


class Handler(http.server.BaseHTTPRequestHandler):
    """Under the name localhost, the server plays the other host that stores the large files."""

    tokens: ClassVar[list[str | None]] = []

    def do_GET(self):
        token = self.headers["Authorization"]
        self.tokens.append(token)
        port = self.headers["Host"].rpartition(":")[2]
        status, location = {
            "/me/open/resolve/main/weights": (200, ""),
            "/me/private/resolve/main/weights": (200 if token == "Bearer right" else 401, ""),
            "/me/renamed/resolve/main/weights": (307, "/me/private/resolve/main/weights"),
            "/me/large/resolve/main/weights": (302, f"http://localhost:{port}/blob"),
            "/blob": (200, ""),
        }.get(self.requestline.split()[1], (404, ""))
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Length", "5")
        self.end_headers()
        self.wfile.write(b"bytes")

    def log_message(self, *_):
        pass


class Hub(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        self.endpoint = f"http://127.0.0.1:{server.server_port}"

    def fetch(self, model, **settings):
        """Nothing is inherited, so the user's own token and proxy play no part."""
        Handler.tokens.clear()
        env = {"HOME": str(self.home), "HF_ENDPOINT": self.endpoint} | settings
        return subprocess.run([sys.argv[1], model], env=env, capture_output=True, text=True)

    def tokens_sent(self, model, **settings):
        shutil.rmtree(self.home / ".cache/ingot", ignore_errors=True)
        result = self.fetch(model, **settings)
        self.assertEqual(result.stdout, "bytes", result.stderr)
        return Handler.tokens

    def test_each_place_of_the_token_beats_the_one_before(self):
        def holding(name, token):
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(token + "\r\n")
            return self.home / name

        self.assertEqual(self.tokens_sent("me/open"), [None])
        holding(".cache/huggingface/token", "0")
        settings = {}
        for place, (name, value) in enumerate(
            [
                ("HF_TOKEN", ""),
                ("XDG_CACHE_HOME", holding("xdg/huggingface/token", "1").parents[1]),
                ("HF_HOME", holding("hf/token", "2").parent),
                ("HF_TOKEN_PATH", holding("file", "3")),
                ("HUGGING_FACE_HUB_TOKEN", "4"),
                ("HF_TOKEN", " 5\n"),
            ]
        ):
            settings[name] = str(value)
            shutil.rmtree(self.home / "xdg/ingot", ignore_errors=True)
            self.assertEqual(self.tokens_sent("me/open", **settings), [f"Bearer {place}"])

    def test_the_token_can_be_withheld(self):
        sent = self.tokens_sent("me/open", HF_TOKEN="right", HF_HUB_DISABLE_IMPLICIT_TOKEN="true")
        self.assertEqual(sent, [None])

    def test_the_token_follows_a_redirect_only_on_the_same_host(self):
        self.assertEqual(self.tokens_sent("me/renamed", HF_TOKEN="right"), ["Bearer right"] * 2)
        self.assertEqual(self.tokens_sent("me/large", HF_TOKEN="right"), ["Bearer right", None])

    def test_a_refusal_names_the_setting_but_not_the_token_and_leaves_no_file(self):
        self.assertIn("set HF_TOKEN", self.fetch("me/private").stderr)
        said = self.fetch("me/private", HF_TOKEN="secret").stderr
        self.assertIn("your token (HF_TOKEN)", said)
        self.assertNotIn("secret", said)
        self.assertEqual([path for path in self.home.rglob("*") if path.is_file()], [])

    def test_an_endpoint_may_end_in_a_slash(self):
        self.assertEqual(self.fetch("me/open", HF_ENDPOINT=self.endpoint + "/").stdout, "bytes")

    def test_offline_only_what_is_kept_is_found(self):
        self.assertIn("HF_HUB_OFFLINE", self.fetch("me/open", HF_HUB_OFFLINE="1").stderr)
        self.assertEqual(Handler.tokens, [])
        self.assertEqual(self.fetch("me/open", HF_HUB_OFFLINE="0").stdout, "bytes")
        self.assertEqual(self.fetch("me/open", HF_HUB_OFFLINE="1").stdout, "bytes")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
