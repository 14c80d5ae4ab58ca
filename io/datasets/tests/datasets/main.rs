//! Data sets and partitions, through the settings that a scenario gives.

mod arrays;
mod generated;
mod images;
mod libsvm;
mod owners;
mod partitions;
mod real_data;
mod scratch;
mod settings;
mod tables;
mod time_series;
