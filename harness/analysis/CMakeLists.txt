assay_folder(analysis OPTIMISE 1 LINK assay_record)
