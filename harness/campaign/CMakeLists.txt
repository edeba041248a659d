assay_folder(campaign OPTIMISE 0 LINK assay_audit assay_measure)
