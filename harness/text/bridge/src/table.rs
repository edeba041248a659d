use std::ffi::c_void;
use std::io::{self, Cursor, Read};

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use serde_json::json;
use unicode_normalization_alignments::{UnicodeNormalization, is_nfc};
use zip::ZipArchive;

use crate::ffi::{Bytes, Sink, guard};

#[repr(u8)]
pub enum CellKind {
    Text,
    Error,
    Json,
}

#[repr(C)]
pub struct Cell<'a> {
    row: u64,
    column: u32,
    kind: CellKind,
    text: Bytes<'a>,
}

#[repr(C)]
pub struct CellSink {
    target: *mut c_void,
    add: unsafe extern "C" fn(*mut c_void, &Cell) -> bool,
}

impl CellSink {
    /// False if the sink wants no more.
    pub fn write(&self, row: u64, column: u32, kind: CellKind, text: &[u8]) -> bool {
        // SAFETY: the sink's maker pairs `add` with a live target of the right type.
        unsafe { (self.add)(self.target, &Cell { row, column, kind, text: Bytes::new(text) }) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_table_read(
    text: Bytes,
    delimiter: u8,
    most_rows: usize,
    cells: CellSink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        for record in builder.from_reader(text.items()).byte_records().take(most_rows) {
            let record = record?;
            let offset = record.position().map_or(0, csv::Position::byte);
            for (column, cell) in (0u32..).zip(record.iter()) {
                if !cells.write(offset, column, CellKind::Text, cell) {
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_workbook_size(file: Bytes, most: u64, size: &mut u64, error: Sink) -> bool {
    guard(&error, || {
        let mut archive = ZipArchive::new(Cursor::new(file.items()))?;
        *size = 0;
        // The sizes that an archive states can be false. A damaged part is for its reader to refuse.
        for index in 0..archive.len() {
            let Ok(part) = archive.by_index(index) else { continue };
            let mut unread = part.take(most - *size);
            let _ = io::copy(&mut unread, &mut io::sink());
            *size = most - unread.limit();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_workbook_sheets(file: Bytes, sheets: Sink, error: Sink) -> bool {
    guard(&error, || {
        let workbook = Xlsx::new(Cursor::new(file.items()))?;
        let worksheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let list: Vec<_> =
            worksheets.map(|it| json!([it.name, it.visible == SheetVisible::Visible])).collect();
        sheets.write(&serde_json::to_vec(&list)?);
        Ok(())
    })
}

fn spelled(value: Data) -> String {
    match value {
        Data::String(text) => text,
        Data::Bool(_) => value.to_string().to_uppercase(),
        Data::DateTime(moment) if moment.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_workbook_read(
    file: Bytes,
    sheet: Bytes,
    cells: CellSink,
    merges: Sink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let mut workbook = Xlsx::new(Cursor::new(file.items()))?;
        let merged = workbook.merge_cells_by_sheet_name(sheet.text()?)?;
        let list: Vec<_> = merged.iter().map(|range| [range.start.0, range.end.0, range.start.1]).collect();
        merges.write(&serde_json::to_vec(&list)?);

        let mut reader = workbook.worksheet_cells_reader(sheet.text()?)?;
        while let Some(cell) = reader.next_cell()? {
            let (row, column) = cell.get_position();
            let value = Data::from(cell.get_value().clone());
            let kind = if matches!(value, Data::Error(_)) { CellKind::Error } else { CellKind::Text };
            if !matches!(value, Data::Empty)
                && !cells.write(row.into(), column, kind, spelled(value).as_bytes())
            {
                break;
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_text_compose(text: Bytes, lower_case: bool, composed: Sink, error: Sink) -> bool {
    guard(&error, || {
        let mut text = if lower_case { text.text()?.to_lowercase() } else { text.text()?.into() };
        if !is_nfc(&text) {
            text = text.nfc().map(|(character, _)| character).collect();
        }
        composed.write(text.as_bytes());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_text_fold(text: Bytes, folded: Sink, error: Sink) -> bool {
    guard(&error, || {
        let plain = |text: &str| text.nfkc().map(|(character, _)| character).collect::<String>();
        folded.write(plain(&plain(text.text()?).to_lowercase().to_uppercase()).as_bytes());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_encoding_guess(start: Bytes, name: Sink) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(start.items(), false);
    name.write(detector.guess(None, Utf8Detection::Deny).name().as_bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_text_decode(
    bytes: Bytes,
    label: Bytes,
    text: Sink,
    name: Sink,
    is_damaged: &mut bool,
    error: Sink,
) -> bool {
    guard(&error, || {
        let named = Encoding::for_label_no_replacement(label.items()).ok_or("no encoding has this label")?;
        let (decoded, used, had_errors) = named.decode(bytes.items());
        text.write(decoded.as_bytes());
        name.write(used.name().as_bytes());
        *is_damaged = had_errors;
        Ok(())
    })
}
