use std::ffi::c_void;
use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use toktrie_hf_tokenizers::ByteTokenizer;

use crate::ffi::{Bytes, Sink, Slice, guard, guard_new};
use crate::tokenizer::read_tokenizer;

type Encode = extern "C" fn(*const c_void, Bytes, Sink) -> bool;

struct Words {
    trie: TokTrie,
    encode: Encode,
    encoder: *const c_void,
}

// SAFETY: the header asks for an encoder that any thread may use.
unsafe impl Send for Words {}
unsafe impl Sync for Words {}

impl TokenizerEnv for Words {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            let mut ids = Vec::new();
            if (self.encode)(self.encoder, Bytes::new(text.as_bytes()), Sink::filling(&mut ids)) {
                ids.as_chunks().0.iter().map(|id| u32::from_ne_bytes(*id)).collect()
            } else {
                self.trie.greedy_tokenize(text.as_bytes())
            }
        })
    }
}

fn write_numbers(sink: &Sink, numbers: &[u32]) {
    sink.write(&numbers.iter().flat_map(|number| number.to_ne_bytes()).collect::<Vec<_>>());
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_vocabulary_read(file: Bytes, words: Sink, added: Sink, error: Sink) -> bool {
    guard(&error, || {
        let tokenizer = ByteTokenizer::from_tokenizer(read_tokenizer(file.text()?)?)?;
        tokenizer.token_bytes().iter().for_each(|word| words.write(word));
        write_numbers(&added, &Vec::from_iter(tokenizer.hf_tokenizer.get_added_tokens_decoder().into_keys()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_vocabulary_new(
    words: Slice<Bytes>,
    end: u32,
    encode: Encode,
    encoder: *const c_void,
    error: Sink,
) -> Option<Box<ParserFactory>> {
    guard_new(&error, || {
        let words: Vec<_> = words.items().iter().map(|word| word.items().to_vec()).collect();
        let trie = TokTrie::from(&TokRxInfo::new(words.len().try_into()?, end), &words);
        let environment: TokEnv = Arc::new(Words { trie, encode, encoder });
        let mut factory = ParserFactory::new_simple(&environment)?;
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(factory)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_vocabulary_free(_vocabulary: Option<Box<ParserFactory>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_new(
    vocabulary: &ParserFactory,
    lark: Bytes,
    error: Sink,
) -> Option<Box<Matcher>> {
    guard_new(&error, || {
        let parser = vocabulary.create_parser(TopLevelGrammar::from_lark(lark.text()?.to_owned()))?;
        Ok(Matcher::new(Ok(parser)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_append_text(matcher: &mut Matcher, text: Bytes, error: Sink) -> bool {
    guard(&error, || {
        let ids = matcher.tok_env()?.tokenize_bytes(text.items());
        Ok(matcher.consume_tokens(&ids)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_append(matcher: &mut Matcher, ids: Slice<u32>, error: Sink) -> bool {
    guard(&error, || Ok(matcher.consume_tokens(ids.items())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_forced(matcher: &mut Matcher, ids: Sink, error: Sink) -> bool {
    guard(&error, || {
        write_numbers(&ids, &matcher.compute_ff_tokens());
        matcher.get_error().map_or(Ok(()), |message| Err(message.into()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_mask(matcher: &mut Matcher, mask: Sink, error: Sink) -> bool {
    guard(&error, || {
        write_numbers(&mask, matcher.compute_mask_or_eos()?.as_slice());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_stopped(matcher: &Matcher) -> bool {
    matcher.is_stopped()
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_matcher_free(_matcher: Option<Box<Matcher>>) {}
