use bytes::Bytes as Buffer;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::{Value, json};

use crate::ffi::{Bytes, Result, Sink, guard};
use crate::table::{CellKind, CellSink};

const BINARY: &str = "(binary data)";

fn open(file: &Bytes) -> Result<SerializedFileReader<Buffer>> {
    Ok(SerializedFileReader::new(Buffer::copy_from_slice(file.items()))?)
}

/// The library's own conversion widens 0.1 in 32 bits to 0.10000000149, and spells out all binary data.
/// Sixteen bytes are a UUID.
fn to_json(field: &Field) -> Value {
    match field {
        Field::Float(number) => json!(number.to_string().parse::<f64>().ok()),
        Field::Bytes(bytes) if bytes.as_utf8().is_ok() => json!(bytes.as_utf8().ok()),
        Field::Bytes(id) if id.len() == 16 => {
            json!(String::from_iter(id.data().iter().map(|it| format!("{it:02x}"))))
        }
        Field::Bytes(_) => json!(BINARY),
        Field::Group(row) => row.get_column_iter().map(|(name, inner)| (name, to_json(inner))).collect(),
        Field::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        other => other.to_json_value(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_parquet_describe(file: Bytes, description: Sink, error: Sink) -> bool {
    guard(&error, || {
        let reader = open(&file)?;
        let about = reader.metadata().file_metadata();
        let chunks = || reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        let notes = about.key_value_metadata().into_iter().flatten();
        description.write(&serde_json::to_vec(&json!({
            "columns": Vec::from_iter(about.schema().get_fields().iter().map(|field| field.name())),
            "rows": about.num_rows(),
            "values": chunks().map(|chunk| chunk.num_values()).fold(0, i64::saturating_add),
            "bytes": chunks().map(|chunk| chunk.uncompressed_size()).fold(0, i64::saturating_add),
            "metadata": Value::from_iter(notes.map(|note| (&note.key, json!(note.value)))),
        }))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_parquet_read(file: Bytes, cells: CellSink, error: Sink) -> bool {
    guard(&error, || {
        let reader = open(&file)?;
        for (row, record) in (0u64..).zip(reader.get_row_iter(None)?) {
            for (column, (_, field)) in (0u32..).zip(record?.get_column_iter()) {
                let goes_on = match to_json(field) {
                    Value::String(text) if text == BINARY => {
                        cells.write(row, column, CellKind::Error, text.as_bytes())
                    }
                    Value::String(text) => cells.write(row, column, CellKind::Text, text.as_bytes()),
                    other => cells.write(row, column, CellKind::Json, &serde_json::to_vec(&other)?),
                };
                if !goes_on {
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}
