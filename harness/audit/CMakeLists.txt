assay_folder(audit OPTIMISE 1 LINK assay_render)
