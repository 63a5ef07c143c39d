// Schemas and samplers in the plain forms that _records.pyi describes.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ARGUMENTS_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ARGUMENTS_H_

#include <string>
#include <vector>

#include "mindrecord/loader/sampler.h"
#include "mindrecord/schema.h"
#include "tools/python_package/native/errors.h"

namespace sluice::python {

// From `str` or `bytes`.
std::string ReadText(nb::handle text);
std::vector<std::string> ReadTexts(nb::handle list);

mindrecord::Schema ReadSchema(nb::handle content);
nb::dict DescribeSchema(const mindrecord::Schema& schema);

mindrecord::Sampler ReadSampler(nb::handle stage);

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ARGUMENTS_H_
