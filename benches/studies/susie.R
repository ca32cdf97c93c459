# Usage: Rscript susie.R PEOPLE FOLDER
# Reads each region's z-scores and centred cross-products, and writes sets.tsv.
arguments <- commandArgs(trailingOnly = TRUE)
people <- as.integer(arguments[1])
folder <- arguments[2]

regions <- read.delim(file.path(folder, "regions.tsv"))
products <- file(file.path(folder, "products.bin"), "rb")
lines <- "set\tvariant\tpip"
for (region in split(regions, regions$region)) {
  size <- nrow(region)
  ld <- cov2cor(matrix(readBin(products, "double", size^2), size))
  fit <- if (size == 1) {
    list(sets = list(cs = list(1)), pip = 1)
  } else {
    susieR::susie_rss(region$z, ld, n = people, L = min(10, size))
  }
  for (set in fit$sets$cs) {
    members <- paste(region$variant[set], fit$pip[set], sep = "\t")
    lines <- c(lines, paste(length(lines), members, sep = "\t"))
  }
}
close(products)
writeLines(lines, file.path(folder, "sets.tsv"))
