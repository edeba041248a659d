assay_folder(analysis LINK assay_record)
