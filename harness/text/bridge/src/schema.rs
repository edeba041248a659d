use jsonschema::{ValidationError, Validator, draft202012};
use serde_json::{Value, json};

use crate::ffi::{Bytes, Result, Sink, guard, guard_new};

pub struct Schema(Validator);

fn parse(text: &Bytes) -> Result<Value> {
    Ok(serde_json::from_slice(text.items())?)
}

fn describe(error: &ValidationError) -> String {
    json!({"path": error.instance_path().as_str(), "message": error.to_string()}).to_string()
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_check(schema: Bytes, fault: Sink, error: Sink) -> bool {
    guard(&error, || {
        let schema = parse(&schema)?;
        if !draft202012::meta::is_valid(&schema)
            && let Err(first) = draft202012::meta::validate(&schema)
        {
            fault.write(describe(&first).as_bytes());
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_schema_new(schema: Bytes, error: Sink) -> Option<Box<Schema>> {
    guard_new(&error, || {
        let built = draft202012::options().offline().build(&parse(&schema)?);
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
