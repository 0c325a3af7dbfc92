import time
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download
from huggingface_hub.utils import _http, _xet, httpx

from han2han_assets.inputs import network
from han2han_assets_tests.hub.stand_in import StandIn


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in that this process's client and every child process talk to, with an empty cache and no token."""
    with StandIn() as stand_in:
        environment = stand_in.environment(tmp_path / "hf")
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)

        # The client read its settings when it was imported.
        for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            monkeypatch.setattr(constants, name, environment[name])
        for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
            monkeypatch.setattr(constants, name, int(environment[name]))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(_xet, "XET_CONNECTION_INFO_CACHE", {})  # by URL, and a port may come up again
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, stand_in.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", stand_in.url)
        for module in (_http, file_download, network):
            monkeypatch.setattr(module, "time", SimpleNamespace(**vars(time) | {"sleep": lambda _: None}))

        def only_the_stand_in(request):
            assert str(request.url).startswith(stand_in.url)

        hooks = {"request": [only_the_stand_in, _http.hf_request_event_hook]}
        plain_http = httpx.HTTPTransport(verify=False)  # loading certificates would be most of a test's time
        huggingface_hub.set_client_factory(lambda: httpx.Client(event_hooks=hooks, transport=plain_http, timeout=None))
        yield stand_in
        huggingface_hub.set_client_factory(_http.default_client_factory)


@pytest.fixture
def go_offline(hub, monkeypatch):
    return lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
