"""Tiny vision-language models with random weights, saved as folders that the engine loads.

`save_tiny_model("smolvlm", folder)` takes a fraction of a second. What they write is noise.
"""

from pathlib import Path

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from sightjudge.engines.embedded.loading import quietly

CONTEXT = 4096
PLAIN_ONLY = ("qwen3-vl", "unpackable")
"""One adds its image to several layers. The other's positions depend on the batch."""
_WORDS = ("Yes", "No", "yes", "no", "the", "image", "response")
_TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": CONTEXT,
}
_VISION = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}


def save_tiny_model(family: str, folder: Path, seed: int = 0) -> Path:
    """Saves a model of one of `FAMILIES` in `folder`, and returns the folder."""
    with quietly(), torch.random.fork_rng():
        torch.manual_seed(seed)
        config, processor = FAMILIES[family]()
        network = tf.AutoModelForImageTextToText.from_config(config)
        for weight in network.parameters():
            if weight.dim() > 1:  # As initialised, every prompt would get much the same answer.
                torch.nn.init.normal_(weight, std=0.2)
        network.save_pretrained(folder)
        processor.save_pretrained(folder)
    return folder


def _tokenizer(*specials, adds_start=False, **named):
    """Bytes, and a few words that are one token with or without a space before them."""
    pieces = ["<pad>", "<s>", "<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    words = [space + word for word in _WORDS for space in ("", "Ġ")]
    merges = dict.fromkeys((word[:n], word[n]) for word in words for n in range(1, len(word)))
    merges = sorted(merges, key=lambda pair: not pair[0].startswith("Ġ"))
    vocab = {piece: n for n, piece in enumerate([*pieces, *("".join(pair) for pair in merges)])}
    backend = Tokenizer(models.BPE(vocab, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    if adds_start:
        backend.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 1)])
    tokenizer = tf.TokenizersBackend(
        tokenizer_object=backend,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="<end>",
        extra_special_tokens=named,
    )
    tokenizer.add_tokens(list(specials), special_tokens=True)
    return tokenizer


def _template(image, start="<s>", end="<end>"):
    return (
        start + "{% for message in messages %}{{ message.role }}: "
        "{% for part in message.content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}" + end + "{{ '\\n' }}{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )


def _text(tokenizer, **settings):
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return {**_TEXT, **ids, "vocab_size": len(tokenizer), **settings}


def _smolvlm():
    tokenizer = _tokenizer("<global-img>")
    images = tf.Idefics3ImageProcessorPil(
        size={"longest_edge": 32}, max_image_size={"longest_edge": 32}
    )
    template = _template("<image>", end="<end_of_utterance>")
    processor = tf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template)
    config = tf.SmolVLMConfig(
        text_config=_text(tokenizer, model_type="llama"),
        vision_config=_VISION,
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        scale_factor=2,
    )
    return config, processor


def _llava(**text_settings):
    tokenizer = _tokenizer("<image>", adds_start=True)
    processor = tf.LlavaProcessor(
        tf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>", start=""),
    )
    config = tf.LlavaConfig(
        text_config=_text(tokenizer, **{"model_type": "llama", **text_settings}),
        vision_config={**_VISION, "model_type": "clip_vision_model"},
        image_token_id=processor.image_token_id,
    )
    return config, processor


def _qwen(config_class, processor_class, vision, **text_settings):
    class StillImages(processor_class):
        """The part for video needs torchvision."""

        @classmethod
        def get_attributes(cls):
            return ["image_processor", "tokenizer"]

    StillImages.__name__ = processor_class.__name__
    tokenizer = _tokenizer("<|vision_start|>", "<|image_pad|>", "<|video_pad|>", "<|vision_end|>")
    processor = StillImages(
        tf.Qwen2VLImageProcessorPil(patch_size=8, min_pixels=16 * 16, max_pixels=64 * 64),
        tokenizer,
        chat_template=_template("<|vision_start|><|image_pad|><|vision_end|>", start=""),
    )
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 1, 1]}
    config = config_class(
        text_config=_text(tokenizer, rope_parameters=rope, **text_settings),
        vision_config={"depth": 2, "num_heads": 2, "patch_size": 8, **vision},
        image_token_id=processor.image_token_id,
        video_token_id=processor.video_token_id,
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
        vision_end_token_id=tokenizer.convert_tokens_to_ids("<|vision_end|>"),
    )
    return config, processor


def _qwen2_vl():
    return _qwen(tf.Qwen2VLConfig, tf.Qwen2VLProcessor, {"embed_dim": 16, "hidden_size": 32})


def _qwen2_5_vl():
    vision = {"hidden_size": 16, "intermediate_size": 32, "out_hidden_size": 32, "window_size": 32}
    return _qwen(
        tf.Qwen2_5_VLConfig, tf.Qwen2_5_VLProcessor, {**vision, "fullatt_block_indexes": [1]}
    )


def _qwen3_vl():
    vision = {"hidden_size": 16, "intermediate_size": 32, "out_hidden_size": 32}
    vision |= {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    return _qwen(tf.Qwen3VLConfig, tf.Qwen3VLProcessor, vision, head_dim=8)


def _gemma3():
    tokenizer = _tokenizer(
        boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image_soft_token>"
    )
    processor = tf.Gemma3Processor(
        tf.Gemma3ImageProcessorPil(size={"height": 32, "width": 32}),
        tokenizer,
        chat_template=_template("<start_of_image>"),
        image_seq_length=4,
    )
    layers = ["sliding_attention", "full_attention"]
    config = tf.Gemma3Config(
        text_config=_text(tokenizer, head_dim=8, sliding_window=12, layer_types=layers),
        vision_config=_VISION,
        mm_tokens_per_image=4,
        boi_token_index=tokenizer.boi_token_id,
        eoi_token_index=tokenizer.eoi_token_id,
        image_token_index=tokenizer.image_token_id,
    )
    return config, processor


FAMILIES = {
    "smolvlm": _smolvlm,
    "llava": _llava,
    "llava-mistral": lambda: _llava(model_type="mistral", sliding_window=12),
    "llava-qwen2": lambda: _llava(model_type="qwen2"),
    "qwen2-vl": _qwen2_vl,
    "qwen2.5-vl": _qwen2_5_vl,
    "gemma3": _gemma3,
    "qwen3-vl": _qwen3_vl,
    "unpackable": lambda: _llava(rope_parameters={"rope_type": "dynamic", "factor": 2.0}),
}
