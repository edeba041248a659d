use jsonschema::{Draft, ValidationError, Validator, draft4, draft6, draft7, draft201909, draft202012};
use serde_json::{Value, json};

use crate::ffi::{Bytes, Result, Sink, guard, guard_new};

pub struct Schema(Validator);

fn parse(text: &Bytes) -> Result<Value> {
    Ok(serde_json::from_slice(text.items())?)
}

fn describe(error: &ValidationError) -> String {
    json!({"path": error.instance_path().as_str(), "message": error.to_string()}).to_string()
}

fn numbered(draft: u32) -> Draft {
    match draft {
        4 => Draft::Draft4,
        6 => Draft::Draft6,
        7 => Draft::Draft7,
        2019 => Draft::Draft201909,
        _ => Draft::Draft202012,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_check(schema: Bytes, draft: u32, fault: Sink, error: Sink) -> bool {
    guard(&error, || {
        let schema = parse(&schema)?;
        let checked = match numbered(draft) {
            Draft::Draft4 => draft4::meta::validate(&schema),
            Draft::Draft6 => draft6::meta::validate(&schema),
            Draft::Draft7 => draft7::meta::validate(&schema),
            Draft::Draft201909 => draft201909::meta::validate(&schema),
            _ if draft202012::meta::is_valid(&schema) => Ok(()),
            _ => draft202012::meta::validate(&schema),
        };
        if let Err(first) = checked {
            fault.write(describe(&first).as_bytes());
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_new(schema: Bytes, draft: u32, error: Sink) -> Option<Box<Schema>> {
    guard_new(&error, || {
        let options = jsonschema::options().with_draft(numbered(draft)).should_validate_formats(false);
        let built = options.offline().build(&parse(&schema)?);
        Ok(Schema(built.map_err(|failure| failure.to_string())?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_accepts(
    schema: &Schema,
    instance: Bytes,
    accepted: &mut bool,
    error: Sink,
) -> bool {
    guard(&error, || {
        *accepted = parse(&instance).is_ok_and(|value| schema.0.is_valid(&value));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_free(_schema: Option<Box<Schema>>) {}
