<?xml version="1.0" encoding="utf-8"?>
<!-- Every record here is invented, and so are its genes and its PMID. -->
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000001</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>The R214W mutation in ZORB1 disrupts its interaction with the scaffold protein QUIL2.</ArticleTitle>
        <Abstract>
          <AbstractText>ZORB1 is an adaptor protein that recruits kinases to the centrosome. Using a yeast two-hybrid screen, we identified QUIL2 as a binding partner of ZORB1, and confirmed the interaction by co-immunoprecipitation and GST pull-down assays. Deletion mapping showed that the coiled-coil domain of ZORB1 binds the C-terminal region of QUIL2. The R214W mutation, found in two patients with microcephaly, abolished the binding of ZORB1 to QUIL2, whereas the K220A mutant bound normally. Cells expressing the R214W mutant failed to recruit QUIL2 to the centrosome. Thus, loss of the ZORB1-QUIL2 interaction impairs spindle assembly.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000002</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>Crystal structure of the Vex7-Tam4 complex reveals a conserved docking groove.</ArticleTitle>
        <Abstract>
          <AbstractText>Vex7 and Tam4 form a complex that sorts cargo at endosomes in <i>Saccharomyces cerevisiae</i>. We report the crystal structure of the Vex7 core domain bound to a peptide of Tam4 at 1.9 Å resolution. The peptide forms a helix that docks into a hydrophobic groove, with a K<sub>d</sub> of 4 × 10<sup>-7</sup> M by isothermal titration calorimetry. Substitution of Leu<sub>88</sub> or Phe<sub>92</sub> by alanine disrupted the interface and eliminated binding to Tam4 in vitro and in vivo. Yeast carrying these mutations missorted cargo, showing that the interaction is essential.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000003</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>The ubiquitin ligase MARL3 binds and destabilizes the transcription factor NEVO1.</ArticleTitle>
        <Abstract>
          <AbstractText>We used affinity purification and mass spectrometry to find proteins associated with NEVO1 in HEK293 cells, and identified the E3 ubiquitin ligase MARL3. Endogenous MARL3 co-immunoprecipitated with NEVO1, and the purified proteins interacted directly. MARL3 promoted the polyubiquitination and proteasomal degradation of NEVO1, and its knockdown increased the expression of NEVO1 target genes. These results identify MARL3 as a negative regulator of NEVO1.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000004</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>A novel ZORB1 variant in a child with short stature: a case report.</ArticleTitle>
        <Abstract>
          <AbstractText Label="BACKGROUND">Short stature has many genetic causes.</AbstractText>
          <AbstractText Label="CASE PRESENTATION">A six-year-old girl presented with growth delay. Exome sequencing revealed a heterozygous c.640C&gt;T variant in ZORB1, inherited from her mother.</AbstractText>
          <AbstractText Label="CONCLUSIONS">This case widens the clinical spectrum of the disorder.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000005</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>Expression of QUIL2 predicts survival in gastric cancer.</ArticleTitle>
        <Abstract>
          <AbstractText Label="METHODS">QUIL2 protein was measured by immunohistochemistry in tumours from 212 patients.</AbstractText>
          <AbstractText Label="RESULTS">High expression was associated with lymph node metastasis and shorter overall survival.</AbstractText>
          <AbstractText Label="CONCLUSIONS">QUIL2 may be a prognostic marker.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000006</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>Drug-drug interactions among older adults in home care.</ArticleTitle>
        <Abstract>
          <AbstractText>We reviewed the prescriptions of 1,480 adults aged over 75. One in five took two drugs with a known interaction, most often warfarin and aspirin. A pharmacist's review halved that share within six months.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000007</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>Winter grazing and hoof health in upland sheep.</ArticleTitle>
        <Abstract>
          <AbstractText>Lameness was scored monthly in twelve flocks. Ewes that grazed on drained pasture had fewer lesions than those housed on straw.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000008</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>A reply on the ethics of waiting lists.</ArticleTitle>
        <PublicationTypeList><PublicationType>Journal Article</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">900000009</PMID>
      <Article>
        <Journal><JournalIssue><PubDate><Year>2026</Year></PubDate></JournalIssue><Title>Invented Results</Title></Journal>
        <ArticleTitle>The kinase PELT9 interacts with and phosphorylates DORN1.</ArticleTitle>
        <Abstract>
          <AbstractText>Co-immunoprecipitation and two-hybrid assays showed that PELT9 binds DORN1 directly, and mutation of Ser41 abolished the interaction.</AbstractText>
        </Abstract>
        <PublicationTypeList><PublicationType>Retracted Publication</PublicationType></PublicationTypeList>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <DeleteCitation><PMID Version="1">900000010</PMID></DeleteCitation>
</PubmedArticleSet>
