import shutil

from huggingface_hub import hf_hub_download

from peerwell.classify.encoder import MINILM, find_minilm


def test_a_folder_stands_in_for_minilm_only_if_it_holds_a_copy(embedding_model, tmp_path):
    copy = tmp_path / "onnx" / "model_quantized.onnx"
    copy.parent.mkdir()
    shutil.copy(hf_hub_download(MINILM, "onnx/model_quantized.onnx", local_files_only=True), copy)
    assert find_minilm(str(tmp_path)) == str(tmp_path)
    copy.write_bytes(b"another model")
    assert find_minilm(str(tmp_path)) == find_minilm("some/model") == MINILM
