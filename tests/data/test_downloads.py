import functools
import http.server
import threading
import zipfile

import pytest

from exante.data.downloads import download
from exante.data.reading import read_log
from exante.support.errors import InputError

README = "Summary\n=======\n\nFilms.\n\nUsage License\n=============\n\nFor research only.\n\nCitation\n========\n"


@pytest.fixture
def mirror(tmp_path):
    served = tmp_path / "served"
    served.mkdir()
    with zipfile.ZipFile(served / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/README", README)
        archive.writestr("ml-1m/ratings.dat", "1::2::5::978300760\n")
        archive.writestr("ml-1m/movies.dat", "2::Misérables (1995)::Drama\n".encode("latin-1"))
    (served / "ml-10m.zip").write_bytes((served / "ml-1m.zip").read_bytes()[:-30])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_shows_its_licence_can_be_read_and_is_fetched_once(mirror, tmp_path):
    fetched = download("ml-1m", tmp_path / "data", mirror)
    assert fetched.licence == "For research only."
    assert read_log(fetched.folder).items["title"][0] == "Misérables (1995)"
    (tmp_path / "served" / "ml-1m.zip").unlink()
    assert download("ml-1m", tmp_path / "data", mirror) == fetched


@pytest.mark.parametrize(("name", "cause"), [("ml-10m", "not a zip file"), ("ml-20m", "404"), ("ml-1", "Did you mean")])
def test_a_failed_download_leaves_nothing(mirror, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        download(name, tmp_path / "data", mirror)
    assert not list(tmp_path.glob("data/*"))
