assay_folder(reproduce OPTIMISE 0 LINK assay_audit assay_measure)
