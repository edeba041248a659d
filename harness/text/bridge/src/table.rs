use serde_json::json;

use crate::ffi::{Bytes, Sink, guard};

#[unsafe(no_mangle)]
pub extern "C" fn assay_table_read(text: Bytes, delimiter: u8, records: Sink, error: Sink) -> bool {
    guard(&error, || {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        for record in builder.from_reader(text.text()?.as_bytes()).records() {
            let record = record?;
            let cells: Vec<&str> = record.iter().collect();
            let offset = record.position().map_or(0, csv::Position::byte);
            records.write(format!("{}\n", json!([offset, cells])).as_bytes());
        }
        Ok(())
    })
}
