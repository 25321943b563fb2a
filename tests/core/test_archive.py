import numpy as np
import pytest
from stridepath.core import archive, bulk
from stridepath.core.work import run

HEADER_BYTES = 250  # the zip's directory fits in this


def same(loaded, saved):
    return all(
        a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()
        for a, b in zip(loaded, saved, strict=True)
    )


@pytest.mark.parametrize("small_bytes", [0, 100, archive.SMALL_BYTES])
@pytest.mark.parametrize("piece_bytes", [7, 100, bulk.PIECE_BYTES])
def test_arrays_of_any_layout_come_back_the_same(piece_bytes, small_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "SMALL_BYTES", small_bytes)
    monkeypatch.setattr(bulk, "PIECE_BYTES", piece_bytes)
    table = np.random.default_rng(0).normal(size=(11, 6))
    saved = table.T, table[::-2], table[:0], table[:, :0], table > 0, table.astype("c8"), np.array(["walk", "run"])
    run(archive.save(tmp_path / "cached.npz", saved))
    assert same(run(archive.load(tmp_path / "cached.npz", ())), saved)


@pytest.mark.parametrize("small_bytes", [0, archive.SMALL_BYTES])
@pytest.mark.parametrize("rows", [3, 900])  # zipfile reads 4096 bytes ahead, which takes in all of a small array
def test_a_file_with_one_flipped_bit_gives_the_saved_value_or_nothing(rows, small_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "SMALL_BYTES", small_bytes)
    random, file = np.random.default_rng(rows), tmp_path / "cached.npz"
    saved = (random.normal(size=(rows, 3)),)
    run(archive.save(file, saved))
    assert same(run(archive.load(file, ())), saved)
    data = file.read_bytes()
    array_start = data.index(saved[0].tobytes())
    headers = [*range(array_start), *range(len(data) - HEADER_BYTES, len(data))]
    for place in {*headers, *random.integers(len(data), size=50).tolist()} & set(range(len(data))):
        for bit in range(8):
            damaged = bytearray(data)
            damaged[place] ^= 1 << bit
            file.write_bytes(damaged)
            loaded = run(archive.load(file, ()))
            assert loaded is None or same(loaded, saved), (place, bit)
