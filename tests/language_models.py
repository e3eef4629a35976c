"""A small generated language model, and a local server that replaces the Hugging Face Hub."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import safetensors.numpy
from huggingface_hub import constants
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

TOKENS = ["[UNK]", "a", "王", "king", "man", "woman", "queen", "##dom", "the"]
TABLE = np.array(
    [
        [1, 1, 1],
        [0, -1, 4],
        [1, 0, 4],
        [4, 4, 0],
        [4, 0, 0],
        [0, 0, 2],
        [-1, 4, 2],
        [2, 1, 3],
        [3, -2, 1],
    ],
    np.float32,
)
TABLE_NAME = "model.embed_tokens.weight"
WORDS = ["king", "man", "woman", "queen", "the", "a", "王"]


def build_model_files(table=TABLE, is_sharded=False):
    """Return the contents of a WordPiece model's files, by name."""
    tokenizer = Tokenizer(models.WordPiece({t: i for i, t in enumerate(TOKENS)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.enable_padding(length=16)
    shards = [
        {"model.embed_positions.weight": -TABLE, "lm_head.weight": -TABLE},
        {TABLE_NAME: table},
    ]
    files = {"tokenizer.json": tokenizer.to_str().encode(), "modeling.py": b"raise SystemExit"}
    if not is_sharded:
        return files | {"model.safetensors": safetensors.numpy.save(shards[0] | shards[1])}
    named = {f"model-{n}-of-2.safetensors": shard for n, shard in enumerate(shards, 1)}
    index = {"weight_map": {tensor: name for name, shard in named.items() for tensor in shard}}
    files["model.safetensors.index.json"] = json.dumps(index).encode()
    return files | {name: safetensors.numpy.save(shard) for name, shard in named.items()}


class _HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, _, file_name = self.path[1:].partition("/resolve/")
        file_name = file_name.partition("/")[2]
        data = self.server.models.get(name, {}).get(file_name)
        error = "EntryNotFound" if name in self.server.models else "RepoNotFound"
        status = 401 if name == "org/gated" else 404 if data is None else 200
        self.send_response(status)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(data or b"")))
        self.send_header("ETag", hashlib.sha256(data or b"").hexdigest())
        if status != 200:
            self.send_header("X-Error-Code", "GatedRepo" if status == 401 else error)
        self.end_headers()
        return file_name, data or b""

    def do_GET(self):
        file_name, data = self.do_HEAD()
        self.server.downloads.append(file_name)
        if file_name.endswith(".safetensors"):
            self.server.resume_event.wait()
        with suppress(OSError):  # the client has disconnected
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serve_hub(monkeypatch, cache):
    """Yield a server of `models` that logs `downloads`, and sends weights after `resume_event`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _HubHandler) as server:
        server.models, server.downloads = {"org/model": build_model_files(is_sharded=True)}, []
        server.resume_event = threading.Event()
        server.resume_event.set()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.resume_event.set()
            server.shutdown()
