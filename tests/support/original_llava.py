"""A tiny random checkpoint in the original layout of LLaVA-1.5, and its forward pass by hand."""

import io
import json
from pathlib import Path

import PIL.Image
import sentencepiece
import torch
import transformers as tf
from transformers.convert_slow_tokenizer import import_protobuf

SYSTEM = (
    "A chat between a curious user and an artificial intelligence assistant. "
    "The assistant gives helpful, detailed, and polite answers to the user's questions."
)
_TEXT = {
    "vocab_size": 400,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 0,
    "tie_word_embeddings": False,
}
_SMALL = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
_SIDE = 32


class OriginalLlava:
    """The three networks that the original code composes. Their weights are exact in bfloat16."""

    def __init__(self):
        vision = {**_SMALL, "num_hidden_layers": 3, "image_size": _SIDE, "patch_size": 8}
        text = {
            **_SMALL,
            "num_hidden_layers": 1,
            "vocab_size": 8,
            "bos_token_id": 1,
            "eos_token_id": 2,
        }
        with torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(0)
            self.clip = tf.CLIPModel(tf.CLIPConfig(text_config=text, vision_config=vision)).eval()
            self.llama = tf.LlamaForCausalLM(tf.LlamaConfig(**_TEXT)).eval()
            linear = torch.nn.Linear
            self.projector = torch.nn.Sequential(linear(16, 32), torch.nn.GELU(), linear(32, 32))
            for network in (self.clip, self.llama, self.projector):
                for weight in network.parameters():
                    weight.copy_((weight + 0.2 * torch.randn_like(weight)).bfloat16())
        self.pieces = _train_pieces()

    def save(self, folder: Path, *, with_tower=True, **settings) -> Path:
        """Writes `folder/model`, and returns it. The CLIP repository is `folder/clip`."""
        self.clip.save_pretrained(folder / "clip")
        model = folder / "model"
        model.mkdir()
        weights = {
            **self.llama.state_dict(),
            **self.projector.state_dict(prefix="model.mm_projector."),
            "model.layers.0.self_attn.rotary_emb.inv_freq": torch.ones(4),
        }
        if with_tower:
            prefix = "model.vision_tower.vision_tower.vision_model."
            weights |= self.clip.vision_model.state_dict(prefix=prefix)
        places = {
            key: f"pytorch_model-0000{n % 2 + 1}-of-00002.bin" for n, key in enumerate(weights)
        }
        for shard in set(places.values()):
            own = {key: weights[key].bfloat16() for key in weights if places[key] == shard}
            torch.save(own, model / shard)
        config = {
            **_TEXT,
            "architectures": ["LlavaLlamaForCausalLM"],
            "model_type": "llava",
            "torch_dtype": "bfloat16",
            "max_length": 4096,
            "rope_scaling": None,
            "mm_vision_tower": str(folder / "clip"),
            "mm_hidden_size": 16,
            "mm_projector_type": "mlp2x_gelu",
            "mm_vision_select_layer": -2,
            "mm_vision_select_feature": "patch",
            "mm_use_im_start_end": False,
            "mm_use_im_patch_token": False,
            "image_aspect_ratio": "pad",
        }
        tokens = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
        added = {name: {"__type": "AddedToken", "content": text} for name, text in tokens.items()}
        tokenizer = {"tokenizer_class": "LlamaTokenizer", "legacy": False, "model_max_length": 2048}
        files = {
            "config.json": config | settings,
            "pytorch_model.bin.index.json": {"metadata": {}, "weight_map": places},
            "tokenizer_config.json": {**tokenizer, **added, "add_bos_token": True},
            "special_tokens_map.json": {**tokens, "pad_token": "<unk>"},
        }
        for name, content in files.items():
            (model / name).write_text(json.dumps(content), encoding="utf-8")
        (model / "tokenizer.model").write_bytes(self.pieces.serialized_model_proto())
        return model

    @torch.no_grad()
    def logits(self, picture, prompt, answer=""):
        """At each position of one turn of `vicuna_v1`, with the text on each side split alone."""
        before = [1, *self.pieces.encode(f"{SYSTEM} USER: ")]
        after = self.pieces.encode(f"\n{prompt} ASSISTANT:" + (answer and f" {answer}"))
        after += [2] if answer else []
        tower = tf.CLIPVisionModel(self.clip.config.vision_config).eval()
        tower.load_state_dict(self.clip.vision_model.state_dict())
        patches = tower(_pixels(picture), output_hidden_states=True).hidden_states[-2][0, 1:]
        embed = self.llama.get_input_embeddings()
        rows = [embed(torch.tensor(before)), self.projector(patches), embed(torch.tensor(after))]
        return self.llama(inputs_embeds=torch.cat(rows)[None]).logits[0]


def _pixels(picture):
    side = max(picture.size)
    square = PIL.Image.new("RGB", (side, side), (122, 116, 104))
    square.paste(picture, ((side - picture.width) // 2, (side - picture.height) // 2))
    processor = tf.CLIPImageProcessorPil(size={"shortest_edge": _SIDE}, crop_size=_SIDE)
    return processor(square, return_tensors="pt")["pixel_values"]


def _train_pieces():
    """With Llama's settings, and a piece of two spaces that comes early but is merged last."""
    lines = [SYSTEM, "USER: ###Feedback: Yes, No. ASSISTANT: So the overall score is 4. [RESULT] 4"]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=_TEXT["vocab_size"] - 1,
        byte_fallback=True,
        split_digits=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        num_threads=1,
        minloglevel=2,
    )
    proto = import_protobuf().ModelProto.FromString(model.getvalue())
    proto.pieces.insert(259, proto.SentencePiece(piece="▁▁", score=-1e9))
    return sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
