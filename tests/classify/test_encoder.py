import shutil

from huggingface_hub import hf_hub_download

from peerwell.classify import adapters
from peerwell.classify.encoder import MINILM, Embedder, find_minilm
from peerwell.safety.harms import ADAPTER


def test_a_folder_stands_in_for_minilm_only_if_it_holds_a_copy(embedding_model, tmp_path):
    copy = tmp_path / "onnx" / "model_quantized.onnx"
    copy.parent.mkdir()
    shutil.copy(hf_hub_download(MINILM, "onnx/model_quantized.onnx", local_files_only=True), copy)
    assert find_minilm(str(tmp_path)) == str(tmp_path)
    copy.write_bytes(b"another model")
    assert find_minilm(str(tmp_path)) == find_minilm("some/model") == MINILM


def test_the_adapted_model_reads_the_same_whatever_becomes_of_its_copy(
    embedding_model, tmp_path, monkeypatch
):
    def read():
        return Embedder(MINILM, download=False, adapter=ADAPTER).embed(["I feel faint."]).tolist()

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first = read()
    monkeypatch.setattr(adapters, "_optimised", full_disk)
    with monkeypatch.context() as patched:
        patched.delattr(adapters, "_adapted")
        assert read() == first
    [copy] = tmp_path.glob("peerwell/encoder-*")
    content = copy.read_bytes()
    copy.write_bytes(content[:1_000_000] + bytes(9_000_000) + content[10_000_000:])
    assert read() == first
