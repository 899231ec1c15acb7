//! The statistics in Prometheus's text format. Each metric is declared beside its field of INFO.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::clock::Millis;
use crate::insight::{Fields, Figure, Section};

pub fn render(sections: &[Section], started: Millis) -> String {
    let mut out = Exposition::default();
    for section in sections {
        out.add_fields(&section.fields, "");
    }
    let fields = sections.iter().flat_map(|it| it.fields.iter());
    let identity: Vec<_> = fields
        .filter(|it| it.is_instance_label)
        .map(|it| label(&it.name, &it.value.to_string()))
        .collect();
    out.add("redis_up", "Whether the server answers.", "", 1.0);
    out.add(
        "redis_instance_info",
        "What the server is.",
        &identity.join(","),
        1.0,
    );
    out.add(
        "redis_start_time_seconds",
        "When the server started.",
        "",
        (started / 1000) as f64,
    );
    out.to_string()
}

/// Samples by metric name, as the format wants those of one metric together.
#[derive(Default)]
struct Exposition(BTreeMap<&'static str, Family>);

#[derive(Default)]
struct Family {
    help: &'static str,
    /// By their labels, which may not repeat. Two error codes can look alike once made printable.
    samples: BTreeMap<String, f64>,
}

impl Exposition {
    fn add_fields(&mut self, fields: &Fields, labels: &str) {
        for field in fields.iter() {
            if let Figure::Record {
                label: (name, value),
                fields,
            } = &field.value
            {
                self.add_fields(fields, &label(name, value));
            } else if let Some(number) = field.value.number() {
                for metric in &field.metrics {
                    self.add(metric.name, metric.help, labels, number / metric.divisor);
                }
            }
        }
    }

    fn add(&mut self, name: &'static str, help: &'static str, labels: &str, value: f64) {
        let family = self.0.entry(name).or_default();
        family.help = help;
        family.samples.entry(labels.into()).or_insert(value);
    }
}

impl Display for Exposition {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (name, Family { help, samples }) in &self.0 {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            for (labels, value) in samples {
                match &**labels {
                    "" => writeln!(out, "{name} {value}")?,
                    _ => writeln!(out, "{name}{{{labels}}} {value}")?,
                }
            }
        }
        Ok(())
    }
}

/// The statistics' texts have no backslash or line break, which leaves only the quote to escape.
fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('"', "\\\""))
}
