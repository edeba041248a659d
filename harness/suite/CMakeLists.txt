assay_folder(suite OPTIMISE 1 LINK assay_words assay_media)
