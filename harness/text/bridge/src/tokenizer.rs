//! The library's stages are called one by one. That leaves out truncation, padding, the post-processor
//! and the thread pool, and lets several pipelines share one vocabulary.

use std::sync::Arc;

use serde_json::{Value, json};
use tokenizers::{
    AddedVocabulary, Decoder, DecoderWrapper, Model, NormalizerWrapper, OffsetReferential, OffsetType,
    PreTokenizedString, PreTokenizer, PreTokenizerWrapper, Tokenizer,
};

use crate::ffi::{Bytes, Result, Sink, Slice, guard, guard_new};

pub struct Pipeline {
    source: Arc<Tokenizer>,
    added: AddedVocabulary,
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    decoder: Option<DecoderWrapper>,
}

/// Appends one `AssayToken`.
fn push(records: &mut Vec<u8>, text: usize, id: u32, (begin, end): (usize, usize)) -> Result<()> {
    for number in [u32::try_from(text)?, id, u32::try_from(begin)?, u32::try_from(end)?] {
        records.extend_from_slice(&number.to_ne_bytes());
    }
    Ok(())
}

/// `from_bytes` is generic, and would have the library's whole reader compiled again in this crate.
pub fn read_tokenizer(file: &str) -> Result<Tokenizer> {
    file.parse()
}

impl Pipeline {
    fn new(source: Arc<Tokenizer>, added: AddedVocabulary, stages: &Tokenizer) -> Self {
        Self {
            source,
            added,
            normalizer: stages.get_normalizer().cloned(),
            pre_tokenizer: stages.get_pre_tokenizer().cloned(),
            decoder: stages.get_decoder().cloned(),
        }
    }

    fn split_at_added_tokens(&self, text: &Bytes) -> Result<PreTokenizedString> {
        Ok(self.added.extract_and_normalize(self.normalizer.as_ref(), text.text()?))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_new(file: Bytes, description: Sink, error: Sink) -> Option<Box<Pipeline>> {
    guard_new(&error, || {
        let source = Arc::new(read_tokenizer(file.text()?)?);
        let pipeline = Pipeline::new(Arc::clone(&source), source.get_added_vocabulary().clone(), &source);
        let Pipeline { added, normalizer, pre_tokenizer, decoder, .. } = &pipeline;
        let stages = json!({"normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "decoder": decoder});
        description.write(json!({"stages": stages, "added_tokens": added}).to_string().as_bytes());
        Ok(pipeline)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_derive(
    base: &Pipeline,
    stages: Bytes,
    unmatched: Slice<u32>,
    error: Sink,
) -> Option<Box<Pipeline>> {
    guard_new(&error, || {
        // The stages are read as a tokenizer that has no words.
        let mut stages: Value = serde_json::from_slice(stages.items())?;
        stages["model"] = json!({"type": "BPE", "vocab": {}, "merges": []});
        let stages = read_tokenizer(&stages.to_string())?;
        let mut added = base.added.clone();
        let known = base.added.get_added_tokens_decoder();
        let tokens = unmatched.items().iter().filter_map(|id| known.get(id));
        let special: Vec<_> =
            tokens.filter(|token| !token.special).map(|token| token.clone().special(true)).collect();
        if !special.is_empty() {
            added.add_special_tokens(&special, base.source.get_model(), base.normalizer.as_ref());
        }
        added.set_encode_special_tokens(true);
        Ok(Pipeline::new(Arc::clone(&base.source), added, &stages))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_encode(
    pipeline: &Pipeline,
    texts: Slice<Bytes>,
    tokens: Sink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let mut records = Vec::new();
        for (index, text) in texts.items().iter().enumerate() {
            let mut pieces = pipeline.split_at_added_tokens(text)?;
            if let Some(pre_tokenizer) = &pipeline.pre_tokenizer {
                pre_tokenizer.pre_tokenize(&mut pieces)?;
            }
            pieces.tokenize(|piece| pipeline.source.get_model().tokenize(piece.get()))?;
            let encoding = pieces.into_encoding(None, 0, OffsetType::Byte)?;
            for (id, offsets) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
                push(&mut records, index, *id, *offsets)?;
            }
        }
        tokens.write(&records);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_find_added(
    pipeline: &Pipeline,
    texts: Slice<Bytes>,
    tokens: Sink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let mut records = Vec::new();
        for (index, text) in texts.items().iter().enumerate() {
            let pieces = pipeline.split_at_added_tokens(text)?;
            for (_, offsets, found) in pieces.get_splits(OffsetReferential::Original, OffsetType::Byte) {
                for token in found.iter().flatten() {
                    push(&mut records, index, token.id, offsets)?;
                }
            }
        }
        tokens.write(&records);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_decode(
    pipeline: &Pipeline,
    first_piece: Bytes,
    ids: Slice<u32>,
    text: Sink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let mut pieces = vec![first_piece.text()?.to_owned()];
        pieces.extend(ids.items().iter().filter_map(|id| pipeline.source.id_to_token(*id)));
        let decoded = match &pipeline.decoder {
            Some(decoder) => decoder.decode(pieces)?,
            None => pieces.join(" "),
        };
        text.write(decoded.as_bytes());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_find_id(
    pipeline: &Pipeline,
    spelling: Bytes,
    id: &mut i64,
    error: Sink,
) -> bool {
    guard(&error, || {
        *id = pipeline.source.token_to_id(spelling.text()?).map_or(-1, i64::from);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_tokenizer_free(_pipeline: Option<Box<Pipeline>>) {}
