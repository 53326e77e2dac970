//! Timestamps, which Kubernetes writes as RFC 3339 says.

use std::ops::{Range, RangeInclusive};

/// Reads a timestamp such as `2023-11-14T22:13:20Z` or `2023-11-14T23:13:20.5+01:00`, and drops the fraction.
pub fn unix_seconds(text: &str) -> Option<i64> {
    let (local, rest) = text.split_at_checked("2023-11-14T22:13:20".len())?;
    if !matches!(local.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _]) {
        return None;
    }
    let days =
        days_since_epoch(number(local, 0..4, 0..=9999)?, number(local, 5..7, 1..=12)?, number(local, 8..10, 1..=31)?)?;
    let zone =
        rest.strip_prefix('.').map_or(rest, |fraction| fraction.trim_start_matches(|c: char| c.is_ascii_digit()));
    let offset = match zone.as_bytes() {
        b"Z" => 0,
        [b'+', _, _, b':', _, _] => minutes(&zone[1..])?,
        [b'-', _, _, b':', _, _] => -minutes(&zone[1..])?,
        _ => return None,
    };
    Some((days * 24 * 60 + minutes(&local[11..])? - offset) * 60 + number(local, 17..19, 0..=59)?)
}

/// Reads the `HH:MM` with which a text starts.
fn minutes(text: &str) -> Option<i64> {
    Some(60 * number(text, 0..2, 0..=23)? + number(text, 3..5, 0..=59)?)
}

fn number(text: &str, place: Range<usize>, allowed: RangeInclusive<i64>) -> Option<i64> {
    let value =
        text.get(place)?.chars().try_fold(0, |value, digit| Some(10 * value + i64::from(digit.to_digit(10)?)))?;
    allowed.contains(&value).then_some(value)
}

/// Returns `None` for a day that the month does not have.
fn days_since_epoch(year: i64, month: i64, day: i64) -> Option<i64> {
    let leap_years_through = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let february = 28 + leap_years_through(year) - leap_years_through(year - 1);
    let lengths = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (earlier_months, other_months) = lengths.split_at(month as usize - 1);
    let before_year = 365 * (year - 1970) + leap_years_through(year - 1) - leap_years_through(1969);
    (day <= other_months[0]).then(|| before_year + earlier_months.iter().sum::<i64>() + day - 1)
}

#[cfg(test)]
mod tests {
    use super::unix_seconds;

    #[test]
    fn known_moments() {
        for (text, seconds) in [
            ("1970-01-01T00:00:00Z", 0),
            ("1969-12-31T23:59:59Z", -1),
            ("0001-01-01T00:00:00Z", -62_135_596_800),
            ("2000-02-29T00:00:00Z", 951_782_400),
            ("2100-03-01T00:00:00Z", 4_107_542_400),
            ("2023-11-14T22:13:20Z", 1_700_000_000),
            ("2023-11-14T22:13:20.999999Z", 1_700_000_000),
            ("2023-11-15T03:43:20+05:30", 1_700_000_000),
            ("2023-11-14T14:13:20.5-08:00", 1_700_000_000),
        ] {
            assert_eq!(unix_seconds(text), Some(seconds), "{text}");
        }
    }

    #[test]
    fn other_texts_are_no_timestamps() {
        for text in [
            "",
            "2023-11-14",
            "2023-11-14T22:13:20",
            "2023-02-29T00:00:00Z",
            "2023-13-01T00:00:00Z",
            "2023-11-14Té:13:20Z",
        ] {
            assert_eq!(unix_seconds(text), None, "{text}");
        }
    }
}
