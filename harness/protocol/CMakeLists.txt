assay_folder(protocol LINK assay_provenance)
