"""Compiles functions that only kernels call, without making machine code for them.

numba optimises and assembles every function with all of its callees, so those at the bottom are
done again at each level of calls. Here that is left to the kernel at the top. If numba renames the
method below, compiling only becomes slower.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _InnerLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Keeps the code for its callers, and gives the engine only numba's own variables."""
        code: Any = self._final_module  # type: ignore[has-type]
        for function in code.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        variables = (str(each) for each in code.global_variables if "NumbaEnv" in each.name)
        self._shared_module = code
        self._final_module = binding.parse_assembly("\n".join(variables))
        self._final_module.name = code.name


class InnerCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)
