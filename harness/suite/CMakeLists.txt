assay_folder(suite OPTIMISE 1 LINK assay_table assay_media)
