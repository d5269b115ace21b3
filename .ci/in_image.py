"""Run by .ci/image inside the image, where /leaf.jpg is a grape leaf with black rot."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.request import Request, urlopen

assert os.getuid() == 10001, f"The image runs as user {os.getuid()}."

command = ["leafcheck", "serve", "--host", "127.0.0.1", "--port", "0"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    try:
        for line in server.stderr:
            print(line, end="")
            if address := re.search(r"http://[\d.:]+", line):
                break
        else:
            raise SystemExit("The service didn't start.")
        photo, headers = Path("/leaf.jpg").read_bytes(), {"Content-Type": "image/jpeg"}
        answer = json.load(urlopen(Request(f"{address[0]}/identify", photo, headers), timeout=60))
    finally:
        server.terminate()
        print(server.stderr.read(), end="")

print(answer["message"])
assert answer["predictions"][0]["className"] == "Grape___Black_rot"
assert server.returncode == 0
