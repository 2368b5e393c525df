"""Turns a pasted curl command into the config of an `http_request` step. Nothing is run or read."""

import argparse
import codecs
import re
import shlex
from contextlib import suppress
from typing import Any, NoReturn
from urllib.parse import parse_qsl, quote

from connectors.sdk import HAS_SCHEME, bad_input, basic_token, parse_json

MAX_COMMAND_CHARACTERS = 100_000
MAX_WORDS = 1_000
FORM_TYPE = "application/x-www-form-urlencoded"
IGNORED_FLAGS = "-s --silent -S --show-error -L --location -i --include -v --verbose -f --fail --fail-with-body"
IGNORED_FLAGS += " -g --globoff -k --insecure -O --remote-name -N --no-buffer --compressed --http1.1 --http2 --basic"
IGNORED_OPTIONS = "-o --output -m --max-time --connect-timeout --retry --max-redirs -w --write-out"
# The step works these out itself; a browser's Accept-Encoding would ask for more than it can unpack.
IGNORED_HEADERS = ("accept-encoding", "content-length", "connection")
QUOTING = re.compile(r"""\$'(?P<escaped>(?:\\.|[^'\\])*+)'|'[^']*'|"(?:\\.|[^"\\])*+"|(?P<joint>[\\^`]\n)|\\.""", re.S)


class Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        add = self.add_argument
        add("urls", nargs="*")
        add("--url")
        add("-X", "--request", dest="method")
        add("-I", "--head", dest="method", action="store_const", const="HEAD")
        add("-G", "--get", action="store_true")
        for flags, template in {
            "-H --header": "{}",
            "-A --user-agent": "User-Agent: {}",
            "-e --referer": "Referer: {}",
            "-b --cookie": "Cookie: {}",
            "--oauth2-bearer": "Authorization: Bearer {}",
        }.items():
            add(*flags.split(), dest="headers", action="append", type=template.format)
        add("-u", "--user", dest="headers", action="append", type=_login)
        add("-d", "--data", "--data-binary", "--data-ascii", action="append", type=_inline)
        add("--data-raw", dest="data", action="append")
        add("--data-urlencode", dest="data", action="append", type=_urlencoded)
        add("--json", action="append", type=_inline)
        add("-F", "--form", action="append")
        add(*IGNORED_FLAGS.split(), action="store_true")
        add(*IGNORED_OPTIONS.split())

    def error(self, message: str) -> NoReturn:
        raise bad_input(f"This curl command cannot be used: {message}.")


def from_curl(command: str) -> dict[str, Any]:
    """Raises StepError, of kind `input`, for a command that a step cannot reproduce."""
    options = Parser().parse_intermixed_args(_words(command))
    urls = [*options.urls, *filter(None, [options.url])]
    if len(urls) != 1:
        raise bad_input(f"The curl command must have one address, and this has {len(urls)}.")
    # A brace before an escape would open a Liquid tag.
    url = (urls[0] if HAS_SCHEME.match(urls[0]) else f"http://{urls[0]}").replace("{%", "%7B%")
    headers = _headers(options.headers or [])
    data = "".join(options.json or []) or "&".join(options.data or [])
    if options.get and data:
        url, data = url + ("&" if "?" in url else "?") + data, ""
    posts = not options.get and (options.json or options.data or options.form)
    config = {"method": (options.method or ("POST" if posts else "GET")).upper(), "url": url}
    if options.form:
        config |= _upload(options.form)
    elif data:
        type_name = next((name for name in headers if name.lower() == "content-type"), "Content-Type")
        content_type = headers.pop(type_name, "application/json" if options.json else FORM_TYPE)
        config |= _body(data, content_type)
        if "body" in config or content_type not in ("application/json", FORM_TYPE):
            headers[type_name] = content_type
    return config | ({"headers": headers} if headers else {})


def _words(command: str) -> list[str]:
    def plain(part: re.Match[str]) -> str:
        """Rewrite what shells know and shlex does not: continued lines, $'...' and an escaped dollar."""
        if part["escaped"] is not None:
            return shlex.quote(codecs.decode(part["escaped"].encode("latin-1", "backslashreplace"), "unicode_escape"))
        if part[0].startswith('"'):
            return re.sub(r"\\([$`])|\\\n|(\\.)", r"\1\2", part[0])
        return " " if part["joint"] else part[0]

    if len(command) > MAX_COMMAND_CHARACTERS:
        raise bad_input("The curl command is too long.")
    try:
        words = shlex.split(QUOTING.sub(plain, command.replace("\r\n", "\n").strip().removeprefix("$ ")))
    except ValueError:
        raise bad_input("The curl command has a quote or an escape that is not finished.") from None
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise bad_input("Paste a command that begins with curl.")
    if len(words) > MAX_WORDS:
        raise bad_input("The curl command has too many options.")
    # Data may begin with a dash, which argparse accepts only after an equals sign.
    rest = iter(words[1 : words.index("|") if "|" in words else None])
    return [
        f"{word}={next(rest, '')}" if word == "-d" or re.fullmatch("--data[-a-z]*", word) else word for word in rest
    ]


def _login(login: str) -> str:
    username, _, password = login.partition(":")
    return f"Authorization: Basic {basic_token(username, password)}"


def _inline(data: str) -> str:
    if data.startswith("@"):
        raise bad_input(f"The command reads its data from the file {data[1:]}. Paste the data in its place.")
    return data


def _urlencoded(data: str) -> str:
    name, equals, value = data.partition("=")
    if not equals:
        _inline(data[max(data.find("@"), 0) :])
        return quote(data, safe="")
    return f"{name}={quote(value, safe='')}".removeprefix("=")


def _headers(lines: list[str]) -> dict[str, Any]:
    parts = [line.partition(":") for line in lines]
    return _gathered(
        [
            (name.strip(), value.strip())
            for name, _, value in parts
            if value.strip() and name.lower() not in IGNORED_HEADERS
        ]
    )


def _body(data: str, content_type: Any) -> dict[str, Any]:
    with suppress(ValueError):
        if "json" in content_type and isinstance(value := parse_json(data), dict | list):
            return {"json": value}
        if FORM_TYPE in content_type and data[0] not in "{[<":
            return {"form": _gathered(parse_qsl(data, keep_blank_values=True, strict_parsing=True, errors="strict"))}
    return {"body": data}


def _upload(parts: list[str]) -> dict[str, Any]:
    fields, files = [], []
    for name, _, value in (part.partition("=") for part in parts):
        if value.startswith("@"):
            # The file is on the author's machine; validation asks for a step that saves one by this name.
            files.append((name, "{{ files." + re.sub(r"\W", "_", name) + " }}"))
        else:
            fields.append((name, value.removeprefix('"').removesuffix('"')))
    return {"form": _gathered(fields), "files": _gathered(files)}


def _gathered(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    gathered: dict[str, list[str]] = {}
    for name, value in pairs:
        gathered.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in gathered.items()}
