//! A C interface over `tokenizers`, `minijinja` and `jsonschema`. It converts and calls; every decision
//! is made by the C++ side. `bridge.h` declares the same functions and states their contracts.

mod ffi;
mod schema;
mod template;
mod tokenizer;
