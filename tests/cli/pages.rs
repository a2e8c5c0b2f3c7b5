//! What is in the pages of `report` and `review`.

use serde_json::Value;

/// What a step of a chart can be marked as. The bits are those of `MARK` in `chart.js`.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Alarm = 1,
    Event = 2,
    SensorEvent = 4,
    Off = 8,
    Gap = 16,
}

/// What the script of a page draws.
pub fn page_data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// Whether each step of a picture has a `mark`.
pub fn marked(picture: &Value, mark: Mark) -> Vec<bool> {
    picture["steps"]["marks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|marks| marks.as_u64().unwrap() & mark as u64 > 0)
        .collect()
}
