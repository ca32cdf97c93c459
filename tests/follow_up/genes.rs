//! `--genes`.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    common::{COHORT, Sandbox},
    support::peer,
};

struct Gene {
    chromosome: u32,
    first: u32,
    last: u32,
    name: String,
    kind: &'static str,
}

/// Genes at random, and beside, on the edge of and twice around the first three causal variants.
fn with_genes() -> (Sandbox, Vec<Gene>) {
    let sandbox = Sandbox::simulated(
        "--samples 500 --variants 900 --chromosomes 3 --genome-mb 21 --family gaussian --effects 1.2x6 --causal-maf 0.3",
    );
    let (mut random, truth) =
        (Xoshiro256PlusPlus::seed_from_u64(1), sandbox.table("sim/truth.tsv"));
    let causal =
        |at: usize| [truth.numbers("chromosome")[at] as u32, truth.numbers("position")[at] as u32];
    let near = [(0, 1, 900), (1, 0, 900), (2, -50, 900), (2, -900, 5)].map(
        |(at, from, to): (_, i32, u32)| {
            let [chromosome, position] = causal(at);
            (chromosome, position.strict_add_signed(from), position + to)
        },
    );
    let drawn = (0..150).map(|_| {
        let first = random.random_range(1..7_000_000);
        (random.random_range(1..=3), first, first + random.random_range(0..30_000))
    });
    let gene = |(number, (chromosome, first, last)): (usize, _)| {
        let kind = ["protein_coding", "lncRNA"][number % 2];
        Gene { chromosome, first, last, name: format!("G&{number}"), kind }
    };
    let mut genes: Vec<_> = near.into_iter().chain(drawn).enumerate().map(gene).collect();
    genes.sort_by_key(|it| (it.chromosome, it.first));
    let lines = |line: fn(&Gene) -> String| String::from_iter(genes.iter().map(line));
    let gtf = lines(|Gene { chromosome, first, last, name, kind }| {
        let rest =
            format!(".\t+\t.\tgene_id \"E{first}\"; gene_type \"{kind}\"; gene_name \"{name}\";");
        format!(
            "chr{chromosome}\tH\tgene\t{first}\t{last}\t{rest}\nchr{chromosome}\tH\texon\t1\t9000000\t{rest}\n"
        )
    });
    sandbox.write("genes.gtf", format!("##description: made up\n{gtf}"));
    let gff = lines(|Gene { chromosome, first, last, name, kind }| {
        let (feature, name) =
            (if *kind == "lncRNA" { "ncRNA_gene" } else { "gene" }, name.replace('&', "%26"));
        format!(
            "{chromosome}\te\t{feature}\t{first}\t{last}\t.\t+\t.\tID=gene:E;Name={name};biotype={kind}\n###\n"
        )
    });
    sandbox.write(
        "genes.gff3",
        format!(
            "##gff-version 3\n1\te\tchromosome\t1\t9000000\t.\t.\t.\tID=1\n{gff}##FASTA\n>1\nACGT\n"
        ),
    );
    sandbox.write(
        "genes.bed",
        lines(|it| format!("{}\t{}\t{}\t{}\n", it.chromosome, it.first - 1, it.last, it.name)),
    );
    (sandbox, genes)
}

/// Each signal's chromosome and position, its genes in the order of their names, and their distance.
fn nearest(sandbox: &Sandbox, flags: &str) -> Vec<([u32; 2], Vec<String>, u32)> {
    sandbox.ok(&format!("run {COHORT} --qt --genes {flags} --out out --overwrite"));
    let row = |row: &Vec<String>| {
        let mut names: Vec<_> = row[16].split(',').map(String::from).collect();
        names.sort();
        ([2, 3].map(|it| row[it].parse().unwrap()), names, row[17].parse().unwrap())
    };
    let table = sandbox.table("out/signals.tsv");
    assert_eq!(table.header[16..], ["nearest_gene", "gene_distance"]);
    table.rows.iter().map(row).collect()
}

#[test]
fn each_format_gives_the_nearest_genes() {
    let (sandbox, genes) = with_genes();
    let found = nearest(&sandbox, "genes.gtf");
    assert!(found.iter().any(|it| it.2 == 1) && found.iter().any(|it| it.1.len() > 1), "{found:?}");
    assert!(sandbox.text("out/report.html").contains(">G&amp;0 →</text>"));
    assert_eq!(
        [nearest(&sandbox, "genes.gff3"), nearest(&sandbox, "genes.bed")],
        [found.clone(), found.clone()]
    );

    let coding = nearest(&sandbox, "genes.gff3 --gene-type protein_coding");
    for (found, kind) in [(found, ""), (coding, "protein_coding")] {
        for ([chromosome, position], names, distance) in found {
            let within = |reach: u32| {
                let own =
                    genes.iter().filter(|it| it.chromosome == chromosome && it.kind.contains(kind));
                let near =
                    own.filter(|it| it.first < position + reach && position < it.last + reach);
                std::collections::BTreeSet::from_iter(near.map(|it| &it.name))
            };
            assert!(within(distance + 1).into_iter().eq(&names), "{names:?}");
            assert!(distance == 0 || within(distance).is_empty());
        }
    }
}

#[test]
#[ignore = "needs bedtools"]
fn distances_are_those_of_bedtools() {
    let (sandbox, _) = with_genes();
    let found = nearest(&sandbox, "genes.gff3");
    let lead =
        |([chromosome, at], ..): &([u32; 2], _, _)| format!("{chromosome}\t{}\t{at}\n", at - 1);
    sandbox.write("leads.bed", String::from_iter(found.iter().map(lead)));
    let theirs = peer(&sandbox, "bedtools closest -d -a leads.bed -b genes.bed");
    let mut theirs = Vec::from_iter(
        theirs.lines().map(|line| line.split('\t').skip(6).collect::<Vec<_>>().join(" ")),
    );
    let mut ours = Vec::from_iter(
        found.iter().flat_map(|it| it.1.iter().map(|name| format!("{name} {}", it.2))),
    );
    [&mut ours, &mut theirs].into_iter().for_each(|it| it.sort());
    assert!(ours.len() > 6);
    assert_eq!(ours, theirs);
}

#[test]
fn genes_that_cannot_be_used_are_refused_before_the_work() {
    let (sandbox, _) = with_genes();
    let gtf = sandbox.text("genes.gtf");
    sandbox.write("refseq.gtf", gtf.replace("chr", "NC_00000"));
    sandbox.write("transcripts.gtf", gtf.replace("\tgene\t", "\ttranscript\t"));
    sandbox.write("cut.gtf", gtf + "chr3\tH\tgene\t12");
    sandbox.write("unnamed.bed", "1\t5\t90\n");
    for (flags, message) in [
        ("refseq.gtf", "its chromosomes are NC_000001"),
        ("transcripts.gtf", "holds no gene"),
        ("cut.gtf", "line 310: not a row of GTF"),
        ("unnamed.bed", "no fourth column"),
        ("genes.gtf --gene-type coding", "the types are lncRNA, protein_coding"),
        ("sim/cohort.bed", "holds genotypes"),
    ] {
        let said =
            sandbox.refused(&format!("run {COHORT} --qt --genes {flags} --dry-run --out out"));
        assert!(said.contains(message), "{said}");
    }
}
