import hashlib
import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from gnnsearch.data import download, published
from gnnsearch.data.sources import Benchmark
from gnnsearch.errors import GnnsearchError


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A loopback server that stands in for every publisher. Yields its folder and its address."""
    site = tmp_path / "site"
    site.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(published, "GITHUB", address)
    monkeypatch.setattr(published, "TU_DORTMUND", address)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GNNSEARCH_DATA", raising=False)
    yield site, address
    server.shutdown()
    server.server_close()


def test_a_download_shows_progress_and_is_kept(publisher, tmp_path, monkeypatch, capsys):
    site, address = publisher
    (site / "a.txt").write_bytes(b"edges" * 1000)
    listing = tmp_path / "checksums.txt"
    listing.write_text(f"{hashlib.sha256(b'edges' * 1000).hexdigest()}  Mine/a.txt\n")
    monkeypatch.setattr(download, "CHECKSUMS", listing)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    folder = download.checked_files("Mine", {"a.txt": f"{address}/a.txt"})
    assert "100%" in capsys.readouterr().err
    (site / "a.txt").unlink()
    assert download.checked_files("Mine", {"a.txt": f"{address}/a.txt"}) == folder
    assert (folder / "a.txt").read_bytes() == b"edges" * 1000


def test_cora_from_its_publisher(benchmarks, publisher):
    target = publisher[0] / "kimiyoung" / "planetoid" / "master" / "data"
    target.mkdir(parents=True)
    for file in (benchmarks / "Planetoid" / "Cora" / "raw").iterdir():
        shutil.copyfile(file, target / file.name)
    assert Benchmark(name="cora").load().outline.edges == 10556


def test_a_tu_archive_after_a_damaged_one(benchmarks, publisher):
    archive = publisher[0] / "MUTAG.zip"
    archive.write_text("<html>Sign in to the network</html>")
    with pytest.raises(GnnsearchError, match="unpack this archive"):
        Benchmark(name="mutag").load()
    with zipfile.ZipFile(archive, "w") as members:
        for file in (benchmarks / "TUDataset" / "MUTAG" / "raw").iterdir():
            members.write(file, f"MUTAG/{file.name}")
    assert Benchmark(name="mutag").load().outline.items == 188


def test_a_wrong_checksum_keeps_nothing(publisher, tmp_path):
    target = publisher[0] / "THUDM" / "ProNE" / "master" / "data"
    target.mkdir(parents=True)
    (target / "dblp.ungraph").write_text("0\t1\n")
    with pytest.raises(GnnsearchError, match="SHA256"):
        Benchmark(name="dblp").load()
    assert not list((tmp_path / "cache").rglob("dblp.ungraph"))


def test_a_failed_download_says_what_to_fetch_and_where_to_put_it(publisher):
    with pytest.raises(GnnsearchError) as failure:
        Benchmark(name="airports-usa").load()
    for words in ("Airports/usa/raw", "GNNSEARCH_DATA", "graph/usa-airports.edgelist", "labels-usa-airports.txt"):
        assert words in str(failure.value)
