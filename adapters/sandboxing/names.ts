/** For `putIn`. */
export function assertPlainName(name: string): void {
  if (/^\.{0,2}$|[/\0]/.test(name)) throw new Error(`"${name}" is not a name directly in the workspace.`);
}

export function assertImageName(image: string): void {
  if (!/^[\da-f]{1,64}$/.test(image)) throw new Error(`The image name "${image}" is not 1 to 64 hexadecimal digits.`);
}
