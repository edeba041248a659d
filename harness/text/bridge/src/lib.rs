//! A C interface over `tokenizers`, `minijinja`, `jsonschema` and `csv`. It converts and calls; every
//! decision is made by the C++ side. `bridge.h` declares the same functions and states their
//! contracts.

mod ffi;
mod schema;
mod table;
mod template;
mod tokenizer;
