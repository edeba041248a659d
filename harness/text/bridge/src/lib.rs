//! A C interface over `tokenizers`, `minijinja`, `jsonschema`, `llguidance`, `csv`, `calamine`, `parquet`, `liblinear`,
//! `chardetng` and `encoding_rs`. It converts and calls; every decision is made by the C++ side. `bridge.h`,
//! `grammar.h`, `linear.h` and `table.h` declare the same functions and state their contracts.

mod ffi;
mod grammar;
mod linear;
mod parquet_file;
mod schema;
mod table;
mod template;
mod tokenizer;
