//! A tab-separated result table.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A name that ends in `.gz` is decompressed.
    #[track_caller]
    pub fn read(path: &Path) -> Self {
        let file =
            fs::File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let is_compressed = path.extension().is_some_and(|ending| ending == "gz");
        let reader: Box<dyn Read> = if is_compressed {
            Box::new(flate2::read::MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let text = io::read_to_string(reader).unwrap();
        let mut lines =
            text.lines().map(|line| line.split('\t').map(String::from).collect::<Vec<_>>());
        let header = lines.next().expect("a header");
        let rows: Vec<_> = lines.collect();
        assert!(rows.iter().all(|row| row.len() == header.len()), "{} is ragged", path.display());
        Self { header, rows }
    }

    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<&str> {
        let index = self.header.iter().position(|heading| heading == name).expect(name);
        self.rows.iter().map(|row| row[index].as_str()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().expect(cell)).collect()
    }
}
