//! Editors leave characters in a URI that the standard forbids there, such as `[`, and expect the same spelling back.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

const FORBIDDEN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'%').remove(b'/').remove(b':');

/// The two spellings of a document's URI, where they differ.
pub struct Spelling {
    given: String,
    standard: String,
}

impl Spelling {
    /// Puts the standard spelling in the parameters of a message about a document.
    pub fn standardise(params: &mut Value) -> Option<Self> {
        let given = params["textDocument"]["uri"].as_str().filter(|uri| uri.parse::<Uri>().is_err())?.to_owned();
        let (scheme, rest) = given.split_once(':')?;
        let encoded = |rest: &str| format!("{scheme}:{}", utf8_percent_encode(rest, FORBIDDEN));
        let standard = Some(encoded(rest)).filter(|uri| uri.parse::<Uri>().is_ok());
        let standard = standard.unwrap_or_else(|| encoded(&rest.replace('%', "%25")));
        respell(params, &given, &standard);
        Some(Self { given, standard })
    }

    pub fn restore(&self, answer: &mut Value) {
        respell(answer, &self.standard, &self.given);
    }
}

/// A URI is under the key `uri`, or in a workspace edit is itself a key.
fn respell(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, from, to)),
        Value::Object(entries) => {
            if let Some(uri) = entries.get_mut("uri").filter(|uri| *uri == from) {
                *uri = to.into();
            }
            if let Some(edits) = entries.remove(from) {
                entries.insert(to.to_owned(), edits);
            }
            entries.values_mut().for_each(|entry| respell(entry, from, to));
        }
        _ => {}
    }
}
