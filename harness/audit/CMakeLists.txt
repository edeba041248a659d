assay_folder(audit LINK assay_render)
