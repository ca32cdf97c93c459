# Usage: Rscript susie.R summary|genotypes PEOPLE FOLDER
# Fine-maps each region of regions.tsv, and writes sets.tsv and pips.tsv.
# For each region in turn, numbers.bin holds either the z-scores and then their
# correlations, or the trait and then the genotypes.
arguments <- commandArgs(trailingOnly = TRUE)
people <- as.integer(arguments[2])
folder <- arguments[3]
# By default, every product first searches its matrix for NaN.
options(matprod = "blas")
# A large set's purity is that of a sample.
set.seed(1)

numbers <- file(file.path(folder, "numbers.bin"), "rb")
take <- function(count) readBin(numbers, "double", count)
fine_map <- switch(arguments[1],
  summary = function(size) {
    z <- take(size)
    ld <- matrix(take(size^2), size)
    if (size == 1) {
      return(list(sets = list(cs = list(1)), pip = 1))
    }
    susieR::susie_rss(z, ld, n = people, L = min(10, size))
  },
  genotypes = function(size) {
    trait <- take(people)
    susieR::susie(matrix(take(people * size), people), trait)
  }
)

regions <- read.delim(file.path(folder, "regions.tsv"))
sets <- "set\tregion\tvariant\tpip"
pips <- "variant\tpip"
by_region <- split(regions$variant, regions$region)
for (region in names(by_region)) {
  variants <- by_region[[region]]
  fit <- fine_map(length(variants))
  lines <- paste(variants, fit$pip, sep = "\t")
  pips <- c(pips, lines)
  for (set in fit$sets$cs) {
    sets <- c(sets, paste(length(sets), region, lines[set], sep = "\t"))
  }
}
close(numbers)
writeLines(sets, file.path(folder, "sets.tsv"))
writeLines(pips, file.path(folder, "pips.tsv"))
